//! Draws a sentence from a grammar.

use std::sync::Arc;

use itertools::Itertools;
use rand::distr::Distribution;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashSet;

use super::{Choice, Fact, Grammar, Item, Probe, Rule};
use crate::limits::{MOST_SYMBOLS, SENTENCE_STEPS};
use crate::{Answer, Binding, Example, Feature, Generator, Input, Result, Symbol};

/// The rules that one sentence may expand. Only runaway recursion comes near it.
const MOST_EXPANSIONS: usize = 1000;

#[derive(Clone, Copy)]
struct Token {
    role: Option<Symbol>,
    word: Option<Symbol>,
    concept: Option<Symbol>,
    is_copy: bool,
    clause: usize,
}

struct Derivation<'a> {
    grammar: &'a Grammar,
    random: &'a mut Generator,
    /// Until its replacement is made.
    probe: Option<&'a Probe>,
    tokens: Vec<Token>,
    words: usize,
    events: Vec<Feature>,
    /// Each tag and each output that is on, with its clause. Clause 0 is the whole sentence.
    tags: Vec<(usize, Symbol)>,
    labels: FxHashSet<(usize, usize)>,
    /// The concepts and events so far, for conditions to ask about.
    facts: FxHashSet<Fact>,
    clauses: usize,
    open_clauses: Vec<usize>,
    expansions: usize,
    /// One for each item, and for each choice, condition or word that is looked at.
    steps: u64,
}

impl Grammar {
    /// Draws one sentence: a message with its words, or else one example for each word. `None` if
    /// the draw broke a constraint of the grammar, or is no sentence of the probe. The work that it
    /// took is added to `steps`.
    pub(crate) fn generate(
        &self,
        probe: Option<&Probe>,
        random: &mut Generator,
        steps: &mut u64,
    ) -> Result<Option<Vec<Example>>> {
        let mut derivation = Derivation {
            grammar: self,
            random,
            probe,
            tokens: Vec::new(),
            words: 0,
            events: Vec::new(),
            tags: Vec::new(),
            labels: FxHashSet::default(),
            facts: FxHashSet::default(),
            clauses: 0,
            open_clauses: Vec::new(),
            expansions: 0,
            steps: 0,
        };
        let is_whole = derivation.expand(0, None)? && derivation.probe.is_none() && derivation.words > 0;
        let drawn = derivation.tokens.iter().filter(|token| !token.is_copy).filter_map(|token| token.concept);
        let is_usable = is_whole && drawn.filter(|&concept| self.is_distinct(concept)).all_unique();
        if is_usable && self.labels_words() {
            let per_clause = derivation.tags.len() + self.schema.columns.len();
            derivation.spend(&self.rules[0], (derivation.clauses + 1).saturating_mul(per_clause))?;
        }
        *steps += derivation.steps;
        Ok(is_usable.then(|| {
            if self.labels_words() { derivation.labelled_words() } else { vec![derivation.message()] }
        }))
    }
}

impl<'a> Derivation<'a> {
    fn clause(&self) -> usize {
        self.open_clauses.last().copied().unwrap_or(0)
    }

    fn is_on(&self, clause: usize, output: usize) -> bool {
        self.labels.contains(&(clause, output)) || self.labels.contains(&(0, output))
    }

    fn holds(&self, fact: Fact) -> bool {
        match fact {
            Fact::Bound(..) | Fact::Event(_) => self.facts.contains(&fact),
            Fact::Label(output) => self.is_on(self.clause(), output),
        }
    }

    fn spend(&mut self, rule: &Rule, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        SENTENCE_STEPS.check("drawing one sentence", self.steps).map_err(|fault| rule.place.error(fault))
    }

    fn choose(&mut self, rule: &'a Rule) -> Result<Option<&'a Choice>> {
        if rule.conditions == 0 {
            return Ok(rule.choices.get(rule.weights.sample(self.random)));
        }
        self.spend(rule, rule.choices.len() + rule.conditions)?;
        let is_open =
            |choice: &&Choice| choice.conditions.iter().all(|&(fact, wanted)| self.holds(fact) == wanted);
        let open = rule.choices.iter().filter(is_open).collect_vec();
        Ok(open.choose_weighted(self.random, |choice| choice.weight).ok().copied())
    }

    /// False if the sentence grew too long, or no choice's conditions held.
    fn expand(&mut self, rule: usize, enclosing: Option<Symbol>) -> Result<bool> {
        let rule = self.probe.take_if(|probe| probe.replaced == rule).map_or(rule, |probe| probe.replacement);
        let rule = &self.grammar.rules[rule];
        self.expansions += 1;
        self.check_length(rule)?;
        let Some(choice) = self.choose(rule)? else { return Ok(false) };
        self.spend(rule, 1 + choice.items.len())?;
        for item in &choice.items {
            let clause = self.clause();
            match *item {
                Item::Word { role, word, concept } => {
                    let role = role.or(enclosing);
                    if let (Some(concept), None) = (concept, role) {
                        return Err(choice.place.error(format!("the concept {concept} has no role")));
                    }
                    self.say(Token { role, word, concept, is_copy: false, clause });
                }
                Item::Expand { role, rule } => {
                    if !self.expand(rule, role.or(enclosing))? {
                        return Ok(false);
                    }
                }
                Item::Copy { role, from } => {
                    self.spend(rule, self.tokens.len())?;
                    let phrase =
                        self.tokens.iter().filter(|token| token.role == Some(from) && !token.is_copy);
                    for token in phrase.copied().collect_vec() {
                        self.say(Token { role: Some(role), is_copy: true, clause, ..token });
                    }
                }
                Item::Event(feature) => {
                    self.facts.extend(self.grammar.has_conditions.then_some(Fact::Event(feature.name)));
                    self.events.push(feature);
                }
                Item::Tag(tag) => self.tags.push((clause, tag)),
                Item::Label(output) => _ = self.labels.insert((clause, output)),
                Item::OpenClause => {
                    let number = self.grammar.numbers.get(self.clauses).or(self.grammar.numbers.last());
                    self.clauses += 1;
                    self.open_clauses.push(self.clauses);
                    self.labels.extend(number.map(|&output| (self.clauses, output)));
                }
                Item::CloseClause => _ = self.open_clauses.pop(),
            }
            if self.grammar.longest.is_some_and(|longest| self.words > longest) {
                return Ok(false);
            }
            self.check_length(rule)?;
        }
        Ok(true)
    }

    fn check_length(&self, rule: &Rule) -> Result<()> {
        if self.expansions <= MOST_EXPANSIONS && self.tokens.len() <= MOST_SYMBOLS {
            return Ok(());
        }
        Err(rule.place.error(format!(
            "a sentence is over the limit of {MOST_EXPANSIONS} rules or {MOST_SYMBOLS} words; does this rule \
             recurse without end? Lower its weight, or set `longest`"
        )))
    }

    fn say(&mut self, token: Token) {
        self.words += usize::from(token.word.is_some_and(Symbol::is_word));
        if let Some(concept) = token.concept.filter(|_| self.grammar.has_conditions) {
            self.facts.extend([Fact::Bound(None, concept), Fact::Bound(token.role, concept)]);
        }
        self.tokens.push(token);
    }

    fn message(self) -> Example {
        let bindings =
            self.tokens.iter().filter_map(|token| Some(Binding::symbol(token.role?, token.concept?)));
        let words = self.tokens.iter().filter_map(|token| token.word).collect();
        let tags = self.tags.iter().map(|&(_, tag)| tag).unique().collect();
        Example { tags, ..Example::new(Input::message(bindings.collect(), self.events), words) }
    }

    /// An input ends with the word to label, so that no learner sees what follows it.
    fn labelled_words(self) -> Vec<Example> {
        let (words, clauses): (Vec<Symbol>, Vec<usize>) =
            self.tokens.iter().filter_map(|token| Some((token.word?, token.clause))).unzip();
        let (values, outputs) = (["0", "1"].map(Symbol::new), self.grammar.schema.targets().count());
        let describe = |clause: usize| -> (Answer, Arc<[Symbol]>) {
            let tags = self.tags.iter().filter(|(other, _)| [0, clause].contains(other)).map(|&(_, tag)| tag);
            (
                (0..outputs).map(|output| values[usize::from(self.is_on(clause, output))]).collect(),
                tags.unique().collect(),
            )
        };
        let described = (0..=self.clauses).map(describe).collect_vec();
        let group = Some(Symbol::new(&words.iter().join(" ")));
        let whole = Input::sequence(words.iter().copied(), Vec::new());
        let example = |place: usize| {
            let (target, tags) = described[clauses[place]].clone();
            Example { tags, group, ..Example::new(Input::new(&whole.bindings[..=place], Vec::new()), target) }
        };
        words.iter().copied().positions(Symbol::is_word).map(example).collect()
    }
}
