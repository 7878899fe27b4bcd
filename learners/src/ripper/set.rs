//! Builds and optimises the rules of one class.

use itertools::Itertools;
use rand::seq::SliceRandom;
use wugbench_datasets::Generator;

use super::length;
use super::rule::{Problem, Rule};

/// Building stops when the description is this many bits longer than the shortest so far.
const MOST_SURPLUS: f64 = 64.0;

pub(super) struct RuleSet<'a> {
    problem: &'a Problem<'a>,
    rows: &'a [u32],
    possible_conditions: f64,
    /// The class's share of the rows.
    expected: f64,
    /// Each rule with all the rows that it covers.
    rules: Vec<(Rule, Vec<u32>)>,
    /// For each row of the table, the number of rules that cover it.
    coverage: Vec<u32>,
    /// The covered negatives and the covered positives.
    covered: [usize; 2],
    positives: usize,
}

impl<'a> RuleSet<'a> {
    pub fn new(problem: &'a Problem, rows: &'a [u32], possible_conditions: f64) -> Self {
        let (positives, coverage) = (problem.positives(rows), vec![0; problem.is_positive.len()]);
        let expected = positives as f64 / rows.len() as f64;
        Self {
            problem,
            rows,
            possible_conditions,
            expected,
            rules: Vec::new(),
            coverage,
            covered: [0; 2],
            positives,
        }
    }

    pub fn into_rules(self) -> Vec<Rule> {
        self.rules.into_iter().map(|(rule, _)| rule).collect()
    }

    fn with_rows(&self, rule: Rule) -> (Rule, Vec<u32>) {
        let rows = self.rows.iter().copied().filter(|&row| self.problem.covers(&rule, row)).collect();
        (rule, rows)
    }

    fn insert(&mut self, place: usize, rule: (Rule, Vec<u32>)) {
        for &row in &rule.1 {
            self.covered[usize::from(self.problem.is_positive[row as usize])] +=
                usize::from(self.coverage[row as usize] == 0);
            self.coverage[row as usize] += 1;
        }
        self.rules.insert(place, rule);
    }

    fn remove(&mut self, place: usize) -> (Rule, Vec<u32>) {
        let rule = self.rules.remove(place);
        for &row in &rule.1 {
            self.coverage[row as usize] -= 1;
            self.covered[usize::from(self.problem.is_positive[row as usize])] -=
                usize::from(self.coverage[row as usize] == 0);
        }
        rule
    }

    fn length(&self) -> f64 {
        let [negatives, positives] = self.covered;
        let counts = [
            negatives + positives,
            self.rows.len() - negatives - positives,
            negatives,
            self.positives - positives,
        ];
        let of_rules: f64 =
            self.rules.iter().map(|(rule, _)| length::of_rule(rule.len(), self.possible_conditions)).sum();
        of_rules + length::of_exceptions(self.expected, counts.map(|count| count as f64))
    }

    /// Two thirds for growing and one for pruning, each with its share of the positives.
    fn divide(&self, mut rows: Vec<u32>, random: &mut Generator) -> (Vec<u32>, Vec<u32>) {
        rows.shuffle(random);
        rows.sort_by_key(|&row| !self.problem.is_positive[row as usize]);
        let mut dealt = (0..3).flat_map(|fold| rows.iter().copied().skip(fold).step_by(3)).collect_vec();
        let pruning = dealt.split_off(2 * rows.len() / 3);
        (dealt, pruning)
    }

    /// IREP*: adds rules for the positives that none covers.
    pub fn build(&mut self, random: &mut Generator) {
        let mut shortest = self.length();
        while self.covered[1] < self.positives {
            let uncovered =
                self.rows.iter().copied().filter(|&row| self.coverage[row as usize] == 0).collect();
            let (growing, pruning) = self.divide(uncovered, random);
            let rule = self.problem.prune(self.problem.grow(Rule::new(), &growing), &pruning, false);
            let before = self.covered;
            self.insert(self.rules.len(), self.with_rows(rule));
            shortest = shortest.min(self.length());
            if self.covered[1] - before[1] <= self.covered[0] - before[0]
                || self.length() > shortest + MOST_SURPLUS
            {
                self.remove(self.rules.len() - 1);
                break;
            }
        }
    }

    /// Removes each rule from `first` on, last first, that adds more bits than it saves or that is
    /// wrong as often as right. It returns them with their places.
    fn compress(&mut self, first: usize) -> Vec<(usize, (Rule, Vec<u32>))> {
        let mut removed = Vec::new();
        for place in (first..self.rules.len()).rev() {
            let (length, before) = (self.length(), self.covered);
            let rule = self.remove(place);
            if self.length() <= length || before[1] - self.covered[1] <= before[0] - self.covered[0] {
                removed.push((place, rule));
            } else {
                self.insert(place, rule);
            }
        }
        removed
    }

    /// The length with this rule in place, once the later rules that it makes useless are gone.
    fn length_with(&mut self, place: usize, rule: &(Rule, Vec<u32>)) -> f64 {
        self.insert(place, rule.clone());
        let removed = self.compress(place + 1);
        let length = self.length();
        removed.into_iter().rev().for_each(|(place, rule)| self.insert(place, rule));
        self.remove(place);
        length
    }

    /// Puts in each rule's place the best of itself, a revision and a replacement.
    pub fn optimise(&mut self, random: &mut Generator) {
        let (problem, mut rows) = (self.problem, self.rows.to_vec());
        for place in 0..self.rules.len() {
            let old = self.remove(place);
            let (growing, mut pruning) = self.divide(rows.clone(), random);
            pruning.retain(|&row| self.coverage[row as usize] == 0);
            let variants = [old.0.clone(), Rule::new()]
                .map(|start| problem.prune(problem.grow(start, &growing), &pruning, true));
            let variants = variants
                .into_iter()
                .filter(|rule| !rule.is_empty() && *rule != old.0)
                .map(|rule| self.with_rows(rule))
                .collect_vec();
            let rated = [old].into_iter().chain(variants).map(|rule| (self.length_with(place, &rule), rule));
            let (_, best) = rated.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the old rule is a candidate");
            rows.retain(|&row| !problem.covers(&best.0, row));
            self.insert(place, best);
        }
        self.build(random);
        self.compress(0);
    }
}
