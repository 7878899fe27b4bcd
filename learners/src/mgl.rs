//! The minimal generalisation learner of Albright and Hayes (2003).
//!
//! 1. Each pair is a rule A > B / C _ D for one word.
//! 2. Rules with one change are merged: they keep the segments that they share, then the features
//!    that the next segments share, and a variable for the rest.
//! 3. A rule's reliability is its hits over its scope, and its confidence a lower limit of that.
//! 4. A rule that owes its success to a narrower one is *impugned*: it is judged by the rest.
//! 5. A form scores the confidence of the best rule that gives it.
//!
//! With phonology, -d, -t and -id are one suffix, whose sound the stem decides. Each sound's rules
//! are counted among the stems that take it, as the original's published predictions imply. A stem
//! that none of them fits gets the suffix by the default, which is counted over all stems.

mod generalise;
mod rule;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Feature, Schema, Symbol};

use crate::inflector::{self, ByTags, Change, Grammar, Inflector, Pair, Phonology, Proposal, Segments};
use crate::{FitContext, Learner, Model, TrainSet, unpack};
use generalise::Site;
use rule::{Limit, Rule};

/// The rules of each change that `explain` shows.
const SHOWN: usize = 5;

#[derive(SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Mgl {
    /// The level of the lower confidence limit. A higher one is harder on rules with few examples.
    #[default(0.55)]
    #[schemars(range(min = 0.5, max = 0.999))]
    pub confidence: f64,
    /// Whether a rule is judged by what it does outside a narrower one.
    #[default(true)]
    pub impugnment: bool,
    /// The level of the upper confidence limit in impugnment.
    #[default(0.95)]
    #[schemars(range(min = 0.5, max = 0.999))]
    pub upper_confidence: f64,
    /// Whether the alternants of the commonest suffix, such as -d, -t and -id, act as one.
    #[default(true)]
    pub phonology: bool,
}

/// The rules of one set of tags.
#[derive(Serialize, Deserialize)]
struct Rules {
    phonology: Phonology,
    /// The default's hits, scope and confidence.
    default: (usize, usize, f64),
    changes: Vec<Change>,
    /// The most confident first.
    rules: Vec<Rule>,
    /// The rules whose shared left context and A together are this string.
    by_string: IndexMap<Vec<Symbol>, Vec<usize>, FxBuildHasher>,
    longest_string: usize,
}

#[derive(Serialize, Deserialize)]
struct RuleGrammar {
    segments: Segments,
    rules: ByTags<Rules>,
}

fn with_edges(stem: &[Symbol]) -> Vec<Symbol> {
    [&[Symbol::BLANK], stem, &[Symbol::BLANK]].concat()
}

impl Learner for Mgl {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let limits = [1.0 - self.confidence, self.upper_confidence].map(Limit::new);
        Inflector::fit(train, |pairs| {
            let segments = Segments::new(&train.schema)?;
            Ok(RuleGrammar {
                rules: ByTags::fit(pairs, |pairs| self.learn(&pairs, &segments, &limits))?,
                segments,
            })
        })
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Inflector<RuleGrammar>>(saved)?))
    }

    fn caveat(&self, schema: &Schema) -> Option<String> {
        inflector::caveat(schema)
    }
}

impl Mgl {
    fn learn(&self, pairs: &[Pair], segments: &Segments, [lower, upper]: &[Limit; 2]) -> Result<Rules> {
        let phonology = if self.phonology { Phonology::fit(pairs) } else { Phonology::default() };
        let mut sources: IndexMap<Change, FxHashSet<(usize, usize)>, FxBuildHasher> = IndexMap::default();
        for (word, pair) in pairs.iter().enumerate() {
            let (change, place) = Change::of(pair);
            sources.entry(change).or_default().insert((word, place));
        }
        sources.retain(|_, words| words.len() > 1);
        let (stems, mut rules) = (pairs.iter().map(|(stem, _)| with_edges(stem)).collect_vec(), Vec::new());
        for (number, (change, own)) in sources.iter().enumerate() {
            let mut sites = Vec::new();
            for (word, (stem, form)) in pairs.iter().enumerate() {
                let places = (0..=stem.len()).filter(|&place| stem[place..].starts_with(&change.from));
                for place in places.filter(|&place| !phonology.forbids(change, stem, place, segments)) {
                    let (left, right) =
                        (&stems[word][..=place], &stems[word][place + 1 + change.from.len()..]);
                    let is_hit = form.starts_with(&stem[..place]) && change.apply(stem, place) == **form;
                    sites.push(Site { left, right, is_hit, is_source: own.contains(&(word, place)) });
                }
            }
            let mut found = generalise::rules(number, sites, segments)?;
            found
                .iter_mut()
                .for_each(|rule| rule.confidence = lower.of(rule.hits, rule.scope).unwrap_or(0.0));
            if self.impugnment {
                impugn(&mut found, upper, segments);
            }
            rules.extend(found.into_iter().filter(|rule| rule.confidence > 0.0));
        }
        rules.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let changes = sources.into_keys().collect_vec();
        let mut by_string: IndexMap<Vec<Symbol>, Vec<usize>, FxBuildHasher> = IndexMap::default();
        for (number, rule) in rules.iter().enumerate() {
            by_string
                .entry(
                    rule.left.shared.iter().rev().chain(changes[rule.change].from.iter()).copied().collect(),
                )
                .or_default()
                .push(number);
        }
        let is_suffixed = |pair: &&Pair| {
            Change::suffix(pair).is_some_and(|suffix| phonology.sound(&pair.0, segments) == Some(suffix))
        };
        let hits = pairs.iter().filter(is_suffixed).count();
        Ok(Rules {
            default: (hits, pairs.len(), lower.of(hits, pairs.len()).unwrap_or(0.0)),
            longest_string: by_string.keys().map(Vec::len).max().unwrap_or(0),
            phonology,
            changes,
            rules,
            by_string,
        })
    }
}

/// Lowers each rule's confidence to the upper limit of its reliability outside any narrower rule.
fn impugn(rules: &mut [Rule], upper: &Limit, segments: &Segments) {
    // In this order, a rule's narrower ones follow the first rule with its left context.
    rules.sort_by(|a, b| a.left.shared.cmp(&b.left.shared));
    let mut first = 0;
    for index in 0..rules.len() {
        let rule = &rules[index];
        if rules[first].left.shared != rule.left.shared {
            first = index;
        }
        let narrower =
            rules[first..].iter().take_while(|other| other.left.shared.starts_with(&rule.left.shared));
        // Without a miss, the rest of a rule's scope is flawless too.
        let narrower =
            narrower.take_while(|_| rule.hits < rule.scope).filter(|other| other.scope < rule.scope);
        let narrower = narrower.filter(|other| {
            rule.left.includes(&other.left, segments) && rule.right.includes(&other.right, segments)
        });
        let limits = narrower
            .filter_map(|other| upper.of(rule.hits.checked_sub(other.hits)?, rule.scope - other.scope));
        rules[index].confidence = limits.fold(rule.confidence, f64::min);
    }
}

impl RuleGrammar {
    fn show_rule(&self, rules: &Rules, rule: &Rule, schema: &Schema) -> String {
        let [left, right] = [&rule.left, &rule.right].map(|context| context.show(&self.segments, schema));
        let context = left.into_iter().rev().chain(["_".to_owned()]).chain(right).join(" ");
        format!("{} / {context}  ({} of {})", rules.changes[rule.change].show(schema), rule.hits, rule.scope)
    }
}

impl Grammar for RuleGrammar {
    fn propose(&self, stem: &[Symbol], tags: &[Feature]) -> Vec<Proposal> {
        let (rules, word, mut fitting) = (self.rules.get(tags), with_edges(stem), Vec::new());
        for end in 1..word.len() {
            let strings = (end.saturating_sub(rules.longest_string)..=end)
                .filter_map(|start| rules.by_string.get(&word[start..end]));
            for &number in strings.flatten() {
                let rule = &rules.rules[number];
                let start = end - rules.changes[rule.change].from.len();
                if !rules.phonology.forbids(&rules.changes[rule.change], stem, start - 1, &self.segments)
                    && rule.right.matches(word[end..].iter().copied(), &self.segments)
                    && rule.left.matches(word[..start].iter().rev().copied(), &self.segments)
                {
                    fitting.push((number, start - 1));
                }
            }
        }
        let best =
            fitting.into_iter().sorted().unique_by(|&(number, place)| (rules.rules[number].change, place));
        let proposal = |(source, place): (usize, usize)| {
            let rule = &rules.rules[source];
            Proposal { form: rules.changes[rule.change].apply(stem, place), score: rule.confidence, source }
        };
        let mut proposals = best.map(proposal).collect_vec();
        let suffixed = rules.phonology.sound(stem, &self.segments).map(|sound| [stem, sound].concat());
        if let Some(form) = suffixed.filter(|form| proposals.iter().all(|other| other.form != *form)) {
            let score = rules.default.2;
            proposals.insert(
                proposals.partition_point(|other| other.score >= score),
                Proposal { form, score, source: rules.rules.len() },
            );
        }
        proposals
    }

    fn reason(&self, _: &[Symbol], tags: &[Feature], proposal: &Proposal, schema: &Schema) -> String {
        let rules = self.rules.get(tags);
        match rules.rules.get(proposal.source) {
            Some(rule) => self.show_rule(rules, rule, schema),
            None => format!("the suffix, by default  ({} of {})", rules.default.0, rules.default.1),
        }
    }

    fn show(&self, schema: &Schema) -> String {
        let show = |rules: &Rules| {
            let mut text = format!(
                "{} rules for {} changes.\n{}",
                rules.rules.len(),
                rules.changes.len(),
                rules.phonology.show(schema)
            );
            for (_, own) in rules
                .rules
                .iter()
                .into_group_map_by(|rule| rule.change)
                .into_iter()
                .sorted_by_key(|(change, _)| *change)
            {
                let broadest = own
                    .iter()
                    .copied()
                    .min_by_key(|rule| std::cmp::Reverse(rule.hits))
                    .filter(|_| own.len() > SHOWN);
                text += "\n";
                text.extend(own.iter().copied().take(SHOWN).chain(broadest).map(|rule| {
                    format!("  {:.3}  {}\n", rule.confidence, self.show_rule(rules, rule, schema))
                }));
            }
            text
        };
        format!(
            "For each change, the {SHOWN} most confident rules and the broadest, with their hits and scope.\n# is the edge of the word, and X any segments.\n{}",
            self.rules.show(show)
        )
    }
}
