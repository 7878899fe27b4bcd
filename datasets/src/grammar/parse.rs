//! Builds a grammar from its statements, and checks that they fit together.

use indexmap::IndexSet;
use itertools::Itertools;
use rand::distr::weighted::WeightedIndex;
use rustc_hash::FxHashSet;

use super::items::{Names, Numbered, Parsed};
use super::statements::Statements;
use super::{Choice, Fact, Grammar, Item, Probe, Rule, weighted_name};
use crate::limits::{CHOICES, GRAMMAR_BYTES, LISTED_ENTRIES, OUTPUTS, PROBES};
use crate::{Binding, Column, Error, Feature, Kind, Result, Schema, Symbol, Use, unknown_name};

const MOST_PROBE_SIZE: usize = 100_000;
/// Each directive, and how it is written.
const DIRECTIVES: [(&str, &str); 10] = [
    ("extends", "extends GRAMMAR"),
    ("distinct", "distinct CONCEPT <rule> ..."),
    ("withhold", "withhold ROLE CONCEPT"),
    ("probe", "probe NAME SIZE <rule> <replacement> [unseen]"),
    ("words", "words WORD <rule> ... : CLASS CLASS:0.5 ..."),
    ("longest", "longest 20"),
    ("noise", "noise 0.05"),
    ("outputs", "outputs NAME ..."),
    ("numbers", "numbers OUTPUT ..."),
    ("comprehension", "comprehension"),
];

impl Grammar {
    /// Parses a grammar. `file` names it in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        GRAMMAR_BYTES.check("the grammar", text.len()).map_err(|fault| Error::in_file(file, fault))?;
        let (text, mut statements) = (crate::read::normalise(text), Statements::default());
        statements.read(file, &text)?;
        check_size(&statements)?;
        let mut outputs = IndexSet::new();
        for (place, _, names) in statements.directives.iter().filter(|(_, keyword, _)| keyword == "outputs") {
            outputs.extend(names.iter().copied());
            OUTPUTS.check("the grammar", outputs.len()).map_err(|fault| place.error(fault))?;
        }
        let names = Names { statements: &statements, outputs };

        let rules = rules(&names)?;
        let mut grammar = Self {
            schema: schema(&names.outputs),
            has_conditions: rules.iter().any(|rule| rule.conditions > 0),
            rules,
            distinct: FxHashSet::default(),
            withheld: FxHashSet::default(),
            probes: Vec::new(),
            noise: 0.0,
            longest: None,
            numbers: Vec::new(),
        };
        let (inventory, mut lists) = (Inventory::of(&grammar), Lists::default());
        for (place, keyword, arguments) in &statements.directives {
            grammar
                .obey(keyword, arguments, &names, &inventory, &mut lists)
                .map_err(|fault| place.error(fault))?;
        }
        grammar.schema.lexicon = lists.lexicon.into_iter().collect();
        if grammar.rules.is_empty() {
            return Err(Error::in_file(file, "the grammar has no rule"));
        }
        if grammar.noise > 0.0 && grammar.schema.kind != Kind::Sentences {
            return Err(Error::in_file(
                file,
                "`noise` needs sentences as targets; drop `outputs` or `comprehension`",
            ));
        }
        for choice in grammar.rules.iter().flat_map(|rule| &rule.choices) {
            inventory.check(choice).map_err(|fault| choice.place.error(fault))?;
        }
        match grammar.endless_rule() {
            Some(rule) => {
                Err(grammar.rules[rule].place.error("every choice of this rule recurses without end"))
            }
            None => Ok(grammar),
        }
    }

    fn obey(
        &mut self,
        keyword: &str,
        arguments: &[&str],
        names: &Names,
        inventory: &Inventory,
        lists: &mut Lists,
    ) -> Parsed<()> {
        let Some((_, usage)) = DIRECTIVES.iter().find(|(other, _)| *other == keyword) else {
            let advice = unknown_name("directive", keyword, DIRECTIVES.map(|(name, _)| name));
            return Err(format!("expected `name = choice | choice`, `| choice` or a directive: {advice}"));
        };
        let usage = || format!("expected `{usage}`");
        let count = |text: &str| {
            let count = text.parse().ok().filter(|count| (1..=MOST_PROBE_SIZE).contains(count));
            count.ok_or_else(|| format!("{}, with a number from 1 to {MOST_PROBE_SIZE}", usage()))
        };
        match (keyword, arguments) {
            ("distinct", [_, ..]) => {
                let concepts = self.listed(
                    arguments,
                    names,
                    "concept",
                    &inventory.concepts,
                    |_, concept| concept,
                    lists,
                )?;
                self.distinct.extend(concepts);
            }
            ("withhold", [role, concept]) => {
                let (role, concept) =
                    (known("role", role, &inventory.roles)?, known("concept", concept, &inventory.concepts)?);
                self.withheld.insert(Binding::symbol(role, concept));
            }
            ("probe", [name, size, replaced, replacement, rest @ ..])
                if rest.is_empty() || rest == ["unseen"] =>
            {
                self.probes.retain(|probe| probe.name != *name);
                PROBES.check("the grammar", self.probes.len() + 1)?;
                self.probes.push(Probe {
                    name: name.to_string(),
                    size: count(size)?,
                    replaced: names.rule(replaced)?,
                    replacement: names.rule(replacement)?,
                    needs_unseen: !rest.is_empty(),
                });
            }
            ("words", _) => {
                let colon = arguments.iter().position(|token| *token == ":").ok_or_else(usage)?;
                let words =
                    self.listed(&arguments[..colon], names, "word", &inventory.words, |word, _| word, lists)?;
                let classes: Vec<Feature> =
                    arguments[colon + 1..].iter().map(|class| weighted_name(class)).try_collect()?;
                lists.count(words.len().saturating_mul(classes.len()))?;
                lists.lexicon.extend(words.into_iter().cartesian_product(classes));
            }
            ("longest", [words]) => self.longest = Some(count(words)?),
            ("noise", [share]) => {
                let share = share.parse().ok().filter(|share| (0.0..=1.0).contains(share));
                self.noise = share.ok_or_else(|| format!("{}, with a share from 0 to 1", usage()))?;
            }
            ("outputs", [_, ..]) => {}
            ("numbers", [_, ..]) => {
                self.numbers = arguments.iter().map(|name| names.output(name)).try_collect()?
            }
            ("comprehension", []) if self.labels_words() => {
                return Err("a grammar with `outputs` has no messages".to_owned());
            }
            ("comprehension", []) => self.schema.kind = Kind::Comprehension,
            _ => return Err(usage()),
        }
        Ok(())
    }

    /// The words or concepts that tokens name: `<rule>` stands for all that the rule can yield.
    fn listed(
        &self,
        tokens: &[&str],
        names: &Names,
        what: &str,
        all: &FxHashSet<Symbol>,
        pick: fn(Option<Symbol>, Option<Symbol>) -> Option<Symbol>,
        lists: &mut Lists,
    ) -> Parsed<Vec<Symbol>> {
        let (mut listed, mut waiting, mut visited) = (Vec::new(), Vec::new(), FxHashSet::default());
        for token in tokens {
            match token.starts_with('<') {
                true => waiting.push(names.rule(token)?),
                false => listed.push(known(what, token, all)?),
            }
        }
        while let Some(rule) = waiting.pop() {
            lists.count(self.rules[rule].choices.iter().map(|choice| choice.items.len().max(1)).sum())?;
            for item in self.rules[rule].choices.iter().flat_map(|choice| &choice.items) {
                match *item {
                    Item::Word { word, concept, .. } => listed.extend(pick(word, concept)),
                    Item::Expand { rule, .. } if visited.insert(rule) => waiting.push(rule),
                    _ => {}
                }
            }
        }
        Ok(listed)
    }

    /// A rule that lies on a cycle which no choice leaves.
    fn endless_rule(&self) -> Option<usize> {
        let choices = self
            .rules
            .iter()
            .enumerate()
            .flat_map(|(index, rule)| rule.choices.iter().map(move |choice| (index, choice)));
        let choices = choices.collect_vec();
        let mut users = vec![Vec::new(); self.rules.len()];
        for (index, (_, choice)) in choices.iter().enumerate() {
            choice.rules().for_each(|rule| users[rule].push(index));
        }
        let mut unfinished = choices.iter().map(|(_, choice)| choice.rules().count()).collect_vec();
        let mut finished = unfinished.iter().positions(|&count| count == 0).collect_vec();
        let mut can_end = vec![false; self.rules.len()];
        while let Some(choice) = finished.pop() {
            let rule = choices[choice].0;
            if !std::mem::replace(&mut can_end[rule], true) {
                for &user in &users[rule] {
                    unfinished[user] -= 1;
                    finished.extend((unfinished[user] == 0).then_some(user));
                }
            }
        }
        // The first such rule may only lead to the cycle.
        let next = |rule: &usize| self.rules[*rule].choices[0].rules().find(|&other| !can_end[other]);
        std::iter::successors(can_end.iter().position(|ends| !ends), next).duplicates().next()
    }
}

/// What `distinct` and `words` have listed so far.
#[derive(Default)]
struct Lists {
    lexicon: Vec<(Symbol, Feature)>,
    /// Each item of a listed rule, and each class of each word.
    entries: usize,
}

impl Lists {
    fn count(&mut self, entries: usize) -> Parsed<()> {
        self.entries = self.entries.saturating_add(entries);
        LISTED_ENTRIES.check("what `distinct` and `words` list", self.entries)
    }
}

impl Choice {
    fn rules(&self) -> impl Iterator<Item = usize> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Expand { rule, .. } = item { Some(*rule) } else { None })
    }
}

fn schema(outputs: &IndexSet<&str>) -> Schema {
    if outputs.is_empty() {
        return Schema::new(Kind::Sentences, Vec::new());
    }
    let targets = outputs.iter().map(|&name| Column::new(name, Use::Target));
    Schema::new(Kind::Clauses, [Column::new("sentence", Use::Sentence)].into_iter().chain(targets).collect())
}

fn check_size(statements: &Statements) -> Result<()> {
    let (mut choices, mut bytes) = (0, 0);
    for (place, text) in statements.rules.values().flat_map(|(_, listed)| listed) {
        let numbered = Numbered::new(text).map_err(|fault| place.error(fault))?;
        choices += numbered.count();
        bytes += numbered.bytes();
        let what = "with its ranges counted out, the grammar";
        CHOICES
            .check(what, choices)
            .and(GRAMMAR_BYTES.check(what, bytes))
            .map_err(|fault| place.error(fault))?;
    }
    Ok(())
}

fn rules(names: &Names) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for (place, listed) in names.statements.rules.values() {
        let mut choices = Vec::new();
        for (place, text) in listed {
            for text in Numbered::new(text).map_err(|fault| place.error(fault))?.texts() {
                choices.push(names.choice(place, &text).map_err(|fault| place.error(fault))?);
            }
        }
        let weights = WeightedIndex::new(choices.iter().map(|choice| choice.weight))
            .map_err(|fault| place.error(fault))?;
        let conditions = choices.iter().map(|choice| choice.conditions.len()).sum();
        rules.push(Rule { place: place.clone(), choices, weights, conditions });
    }
    Ok(rules)
}

/// What the rules can yield. A name outside it is a misspelling.
#[derive(Default)]
struct Inventory {
    words: FxHashSet<Symbol>,
    concepts: FxHashSet<Symbol>,
    roles: FxHashSet<Symbol>,
    events: FxHashSet<Symbol>,
}

fn known(what: &str, name: &str, all: &FxHashSet<Symbol>) -> Parsed<Symbol> {
    let found = all.get(&Symbol::new(name)).copied();
    found.ok_or_else(|| unknown_name(what, name, all.iter().sorted().map(|symbol| symbol.name())).to_string())
}

impl Inventory {
    fn of(grammar: &Grammar) -> Self {
        let mut all = Self::default();
        for item in grammar.rules.iter().flat_map(|rule| &rule.choices).flat_map(|choice| &choice.items) {
            match *item {
                Item::Word { role, word, concept } => {
                    all.roles.extend(role);
                    all.words.extend(word);
                    all.concepts.extend(concept);
                }
                Item::Expand { role, .. } => all.roles.extend(role),
                Item::Copy { role, .. } => _ = all.roles.insert(role),
                Item::Event(event) => _ = all.events.insert(event.name),
                _ => {}
            }
        }
        all
    }

    fn check(&self, choice: &Choice) -> Parsed<()> {
        for (fact, _) in &choice.conditions {
            match *fact {
                Fact::Bound(role, concept) => {
                    role.map(|role| known("role", role.name(), &self.roles)).transpose()?;
                    known("concept", concept.name(), &self.concepts)?;
                }
                Fact::Event(event) => _ = known("event", event.name(), &self.events)?,
                Fact::Label(_) => {}
            }
        }
        choice.items.iter().try_for_each(|item| match item {
            Item::Copy { from, .. } => known("role", from.name(), &self.roles).map(drop),
            _ => Ok(()),
        })
    }
}
