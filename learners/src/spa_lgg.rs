//! SPA's rules, lifted to first order, as section 4.4 of Ling, Cherwenka and Marinov (1993) proposes.
//!
//! 1. SPA's trees are read as production rules, one for each leaf.
//! 2. Each position becomes a term, counted from the output's position n.
//! 3. Pairs of rules are replaced by their least general generalisation.
//! 4. Starting from "copy the input", the generalisation that corrects the most training symbols is
//!    put in front, for as long as one corrects enough.
//!
//! A training pair that the resulting list gets wrong is kept whole, as an exception.

mod prolog;
mod rule;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input, Representation, Symbol};

use crate::spa::{Condition, Spa};
use crate::{Explain, FitContext, Format, Learner, Model, Prediction, TrainSet, pack, slots, unpack};
use rule::{Conclusion, Literal, Rule, Stem};

/// Of the rules with one conclusion, only this many with the most examples are paired.
const MOST_PAIRED: usize = 60;
/// The rules that `explain` shows of each group.
const SHOWN: usize = 8;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct SpaLgg {
    /// A lifted rule must correct this many more training symbols than it spoils.
    #[default(2)]
    #[schemars(range(min = 1))]
    pub support: usize,
}

/// One of SPA's rules, for the output at `position`.
#[derive(Serialize, Deserialize)]
struct Propositional {
    rule: Rule,
    position: isize,
    examples: usize,
}

impl Propositional {
    /// The groups of the paper's Table 3.
    const GROUPS: [&str; 3] = ["Identity", "Suffix", "Exception"];

    /// By what the rule does to most of the first stems that it fits.
    fn group(&self, stems: &[Stem]) -> &'static str {
        const STEMS_TRIED: usize = 25;
        let literals =
            self.rule.literals.iter().copied().filter(|literal| matches!(literal, Literal::In(..))).collect();
        let untagged = Rule { literals, ..self.rule.clone() };
        let group = |stem: &Stem| match (untagged.output(stem, self.position)?, stem.at(self.position)?) {
            (output, input) if output == input => Some(0),
            (_, Symbol::BLANK) => Some(1),
            _ => Some(2),
        };
        let mut votes = [0; 3];
        stems.iter().filter_map(group).take(STEMS_TRIED).for_each(|group| votes[group] += 1);
        Self::GROUPS[votes.iter().position_max().unwrap_or(0)]
    }
}

#[derive(Serialize, Deserialize)]
struct Program {
    from_trees: Vec<Propositional>,
    /// The first that applies decides. Each has the number of training symbols that it corrected.
    rules: Vec<(Rule, usize)>,
    /// The most by which a form outgrows its stem.
    growth: usize,
    #[serde(with = "indexmap::map::serde_seq")]
    exceptions: IndexMap<Input, Answer, FxBuildHasher>,
    stems: Vec<Answer>,
}

fn stem(input: &Input) -> Stem<'_> {
    Stem { symbols: input.symbols().collect(), tags: &input.features }
}

fn propositional_rules(train: &TrainSet) -> Result<Vec<Propositional>> {
    let inputs = Representation::Left.encode(&train.schema, &train.inputs);
    let mut rules = Vec::new();
    Spa::default().forest(&TrainSet { inputs, ..train.clone() })?.each_leaf(
        |slot, conditions, class, examples| {
            let position = slot as isize + 1;
            let literal = |condition: &Condition| match *condition {
                Condition::Is(attribute, symbol) => {
                    Some(Literal::In(attribute.role.name().parse::<isize>().ok()? - position, symbol))
                }
                Condition::Has(tag) => Some(Literal::Tag(tag, true)),
                Condition::Lacks(tag) => Some(Literal::Tag(tag, false)),
                _ => None,
            };
            let order = |literal: &Literal| match *literal {
                Literal::In(offset, symbol) => (false, offset, symbol),
                Literal::Tag(tag, _) => (true, 0, tag.name),
            };
            let literals = conditions.iter().filter_map(literal).sorted_by_key(order).collect();
            rules.push(Propositional {
                rule: Rule { literals, conclusion: Conclusion::Symbol(class) },
                position,
                examples: examples as usize,
            });
        },
    );
    rules.sort_by_key(|rule| Reverse(rule.examples));
    Ok(rules)
}

/// The generalisations of pairs of rules, the shortest first.
fn generalisations(rules: &[Propositional]) -> Vec<Rule> {
    let mut families: IndexMap<Conclusion, Vec<&Rule>, FxBuildHasher> = IndexMap::default();
    for Propositional { rule, .. } in rules {
        // What merely copies in place is the default already.
        let conclusions = [Some(rule.conclusion), rule.copied_offset().map(Conclusion::Copy)];
        for conclusion in conclusions.into_iter().flatten().filter(|_| rule.copied_offset() != Some(0)) {
            families.entry(conclusion).or_default().push(rule);
        }
    }
    let pairs = families.values().flat_map(|family| {
        family.iter().take(MOST_PAIRED).cartesian_product(family.iter().take(MOST_PAIRED))
    });
    pairs
        .filter_map(|(first, second)| first.generalise(second))
        .unique()
        .sorted_by_key(|rule| rule.literals.len())
        .collect()
}

impl SpaLgg {
    fn select(&self, candidates: Vec<Rule>, pairs: &[(Stem, &Answer)], growth: usize) -> Vec<(Rule, usize)> {
        // One place for each position of each pair: its stem, the position, and the right symbol.
        let places = pairs.iter().flat_map(|(stem, form)| {
            (0..stem.symbols.len() + growth)
                .map(move |index| (stem, index as isize + 1, slots::symbol_at(form, index)))
        });
        let places = places.collect_vec();
        let mut meeting: FxHashMap<Option<Literal>, Vec<u32>> = FxHashMap::default();
        let mut coverage = |rule: &Rule| {
            // Only the places that meet the rule's most telling literal need a look.
            let telling =
                rule.literals.iter().copied().min_by_key(
                    |literal| !matches!(literal, Literal::In(_, symbol) if *symbol != Symbol::BLANK),
                );
            let alone = Rule {
                literals: telling.into_iter().collect(),
                conclusion: Conclusion::Symbol(Symbol::BLANK),
            };
            let meets =
                |&place: &u32| alone.output(places[place as usize].0, places[place as usize].1).is_some();
            let meeting =
                meeting.entry(telling).or_insert_with(|| (0..places.len() as u32).filter(meets).collect());
            let verdict = |&place: &u32| {
                let (stem, n, right) = places[place as usize];
                Some((place, rule.output(stem, n)? == right))
            };
            meeting.iter().filter_map(verdict).collect_vec()
        };
        let is_promising = |(_, covered): &(Rule, Vec<(u32, bool)>)| {
            2 * covered.iter().filter(|(_, is_right)| *is_right).count() > covered.len()
        };
        let candidates = candidates
            .into_iter()
            .map(|rule| (rule.clone(), coverage(&rule)))
            .filter(is_promising)
            .collect_vec();

        let mut is_right = places.iter().map(|&(stem, n, right)| stem.at(n) == Some(right)).collect_vec();
        let mut rules = vec![(
            Rule { literals: Vec::new(), conclusion: Conclusion::Copy(0) },
            is_right.iter().filter(|&&right| right).count(),
        )];
        loop {
            let gain = |covered: &[(u32, bool)]| {
                covered
                    .iter()
                    .map(|&(place, right)| isize::from(right) - isize::from(is_right[place as usize]))
                    .sum::<isize>()
            };
            let best = candidates
                .iter()
                .map(|(rule, covered)| (gain(covered), rule, covered))
                .min_by_key(|(gain, ..)| Reverse(*gain));
            let Some((gain, rule, covered)) =
                best.filter(|(gain, ..)| usize::try_from(*gain).is_ok_and(|gain| gain >= self.support))
            else {
                break;
            };
            covered.iter().for_each(|&(place, right)| is_right[place as usize] = right);
            rules.push((rule.clone(), gain as usize));
        }
        rules.reverse();
        rules
    }
}

impl Learner for SpaLgg {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        train.require_inflection()?;
        let (forms, from_trees) = (train.commonest_targets(), propositional_rules(train)?);
        let pairs = forms.iter().map(|(input, form)| (stem(input), form)).collect_vec();
        let growth =
            pairs.iter().map(|(stem, form)| form.len().saturating_sub(stem.symbols.len())).max().unwrap_or(0);
        let rules = self.select(generalisations(&from_trees), &pairs, growth);
        let stems = pairs.iter().map(|(stem, _)| stem.symbols[..].into()).unique().collect();
        let mut program = Program { from_trees, rules, growth, exceptions: IndexMap::default(), stems };
        program.exceptions =
            forms.into_iter().filter(|(input, form)| program.inflect(input) != *form).collect();
        Ok(Box::new(program))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let program: Program = unpack(saved)?;
        ensure!(program.growth <= wugbench_datasets::read::MOST_SYMBOLS, "the saved rules are damaged");
        Ok(Box::new(program))
    }
}

impl Program {
    fn inflect(&self, input: &Input) -> Answer {
        self.exceptions.get(input).cloned().unwrap_or_else(|| {
            let stem = stem(input);
            let output =
                |n| self.rules.iter().find_map(|(rule, _)| rule.output(&stem, n)).unwrap_or(Symbol::BLANK);
            slots::answer(&(1..=(stem.symbols.len() + self.growth) as isize).map(output).collect_vec())
        })
    }

    fn text(&self, request: &Explain) -> String {
        let mut text =
            "SPA's production rules, by group: those with the most training examples. `$` is the blank.\n"
                .to_owned();
        let stems =
            self.stems.iter().map(|symbols| Stem { symbols: symbols.to_vec(), tags: &[] }).collect_vec();
        let groups = self.from_trees.iter().into_group_map_by(|rule| rule.group(&stems));
        for group in Propositional::GROUPS {
            let rules = groups.get(group).into_iter().flatten();
            text += &format!("\n{group} rules: {}\n", rules.clone().count());
            for Propositional { rule, position, examples } in
                rules.filter(|rule| rule.rule.conclusion != Conclusion::Symbol(Symbol::BLANK)).take(SHOWN)
            {
                text += &format!("  {} ({examples})\n", rule.describe(Some(*position), request.schema));
            }
        }
        text += "\nLifted rules: the first that applies decides. In brackets: the training symbols that each set right.\n";
        text.extend(
            self.rules.iter().map(|(rule, gain)| {
                format!("  for all n, {} ({gain})\n", rule.describe(None, request.schema))
            }),
        );
        let pair = |(input, form): (&Input, &Answer)| {
            format!("{} > {}", request.schema.show_input(input), request.schema.show(form))
        };
        let lines = self
            .exceptions
            .iter()
            .map(pair)
            .chunks(6)
            .into_iter()
            .map(|mut line| format!("  {}\n", line.join(", ")))
            .join("");
        format!("{text}\nListed exceptions: {}\n{lines}", self.exceptions.len())
    }
}

impl Model for Program {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(inputs.iter().map(|input| self.inflect(input)).collect())
    }

    /// The rules that do not just repeat the input.
    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        let reason = |input: &Input| {
            if self.exceptions.contains_key(input) {
                return Some("a listed exception".to_owned());
            }
            let stem = stem(input);
            let changing = |n: usize| {
                let (rule, output) =
                    self.rules.iter().find_map(|(rule, _)| Some((rule, rule.output(&stem, n as isize)?)))?;
                (output != slots::symbol_at(&stem.symbols, n - 1))
                    .then(|| rule.describe(None, request.schema))
            };
            (1..=stem.symbols.len() + self.growth).filter_map(changing).reduce(|all, next| all + "; " + &next)
        };
        Ok(request.inputs.iter().map(reason).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        if request.format == Format::Prolog {
            return Ok(prolog::program(self));
        }
        request.require_text().map(|()| self.text(request))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
