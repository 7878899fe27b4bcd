//! Divide and conquer: grows one tree from the root down.

use itertools::Itertools;
use rayon::prelude::*;
use wugbench_datasets::Symbol;

use super::splits::{Case, Lesson, Question, Runs, Search};
use super::tree::{MOST_DEPTH, Node, Test, Tree};
use super::{Fallback, prune};
use crate::attributes::{MISSING, Table, Values};

/// A fraction of an example below this is dropped, or missing values would copy it without end.
const LEAST_WEIGHT: f32 = 1e-4;
/// From this many cases on, trees and branches are shared among any idle threads.
pub(super) const PARALLEL_FROM: usize = 20_000;

/// A tree while it still speaks in the table's codes.
#[derive(Default)]
pub(super) struct Draft {
    pub counts: Vec<(u32, f64)>,
    pub question: Option<Question>,
    /// The weight of the examples whose class is their value of the tested attribute.
    pub copied: f64,
    /// Each child with the answer that leads to it, in order of answer.
    pub branches: Vec<(u32, Draft)>,
}

/// The examples and classes of the tree that is being grown.
pub(super) struct Data<'a> {
    pub table: &'a Table,
    classes: Vec<Symbol>,
    /// Without missing values, every case weighs 1.
    has_fractions: bool,
    /// Scratch, by answer: the number of its branch, from 1. It is zero between uses.
    by_answer: Vec<u32>,
}

pub(super) struct Grower<'a> {
    lesson: &'a Lesson<'a>,
    search: Search<'a>,
    data: Data<'a>,
    /// Scratch, by symbol: the size of each class, and then its number.
    by_symbol: Vec<u32>,
}

impl<'a> Grower<'a> {
    pub fn new(lesson: &'a Lesson) -> Self {
        let (table, has_fractions) = (lesson.table, lesson.table.has_missing.contains(&true));
        let data = Data { table, classes: Vec::new(), has_fractions, by_answer: Vec::new() };
        Self { lesson, search: Search::new(lesson), data, by_symbol: Vec::new() }
    }

    /// Numbers the classes in order of name, and sorts the rows by class.
    fn cases(&mut self, targets: &[Symbol]) -> Vec<Case> {
        let (by_symbol, classes) = (&mut self.by_symbol, &mut self.data.classes);
        let symbols = targets.iter().map(|target| target.index() + 1).max().unwrap_or(0);
        by_symbol.resize(by_symbol.len().max(symbols), 0);
        for &target in targets {
            by_symbol[target.index()] += 1;
            classes.extend((by_symbol[target.index()] == 1).then_some(target));
        }
        classes.sort_by_cached_key(|class| class.name());
        let (mut next, mut end) = (Vec::with_capacity(classes.len()), 0);
        for (number, class) in (0..).zip(&*classes) {
            next.push(end);
            end += std::mem::replace(&mut by_symbol[class.index()], number) as usize;
        }
        let mut cases = vec![Case { row: 0, class: 0, weight: 1.0 }; targets.len()];
        for (row, target) in (0..).zip(targets) {
            let class = by_symbol[target.index()];
            cases[next[class as usize]] = Case { row, class, weight: 1.0 };
            next[class as usize] += 1;
        }
        classes.iter().for_each(|class| by_symbol[class.index()] = 0);
        cases
    }

    /// The tree that predicts `targets`, one for each row of the table.
    pub fn tree(&mut self, targets: impl Iterator<Item = Symbol>) -> Tree {
        let cases = self.cases(&targets.collect_vec());
        let kept = self.lesson.options.prune.then(|| cases.clone());
        let mut draft = self.grow(cases, &(0..self.data.table.values.len()).collect_vec(), 0);
        if self.lesson.options.collapse || self.lesson.options.prune {
            prune::collapse(&mut draft);
        }
        if let Some(cases) = kept {
            prune::prune(&mut draft, &cases, &mut self.data, self.lesson.options.confidence);
        }
        let mut nodes = Vec::new();
        self.finish(draft, &mut nodes);
        Tree { classes: std::mem::take(&mut self.data.classes), nodes }
    }

    fn grow(&mut self, cases: Vec<Case>, varying: &[usize], depth: usize) -> Draft {
        if cases[0].class == cases[cases.len() - 1].class {
            return Draft { counts: vec![(cases[0].class, self.data.weight(&cases))], ..Draft::default() };
        }
        let runs = self.data.class_runs(&cases).collect_vec();
        let mut draft = Draft {
            counts: runs.iter().map(|(run, weight)| (run[0].class, *weight)).collect(),
            ..Draft::default()
        };
        let mut varying = varying.to_vec();
        if depth < MOST_DEPTH {
            draft.question = self.search.best(&runs, self.data.classes.len(), &mut varying);
        }
        let Some(question) = draft.question else { return draft };
        draft.copied = self.data.copied(question, &runs);
        let parts = self.data.divide(question, &cases);
        // Sharing takes much stack, and deep down there is little to gain.
        let is_shared = cases.len() >= PARALLEL_FROM && depth < 30 && rayon::current_num_threads() > 1;
        drop(cases);
        let grow = |grower: &mut Self, (answer, part)| (answer, grower.grow(part, &varying, depth + 1));
        draft.branches = match is_shared {
            true => parts.into_par_iter().map_init(|| self.twin(), grow).collect(),
            false => parts.into_iter().map(|part| grow(self, part)).collect(),
        };
        draft
    }

    /// A grower of the same tree, with scratch space of its own.
    fn twin(&self) -> Self {
        let mut twin = Self::new(self.lesson);
        twin.data.classes = self.data.classes.clone();
        twin
    }

    /// Appends a draft's nodes, with symbols and numbers in place of codes, and returns its root.
    fn finish(&self, draft: Draft, nodes: &mut Vec<Node>) -> u32 {
        let (table, index) = (self.data.table, nodes.len());
        nodes.push(Node { counts: draft.counts, ..Node::default() });
        let passes_through = match self.lesson.options.default {
            Fallback::Majority => false,
            Fallback::PassThrough => true,
            Fallback::Adaptive => draft.copied > nodes[index].majority().1,
        };
        nodes[index].test = draft.question.map(|question| {
            match (question, question.attribute().map(|attribute| &table.values[attribute])) {
                (Question::Value { attribute }, Some(Values::Nominal(symbols))) => {
                    let values = draft.branches.iter().map(|(code, _)| symbols[*code as usize]).collect();
                    Test::Value { attribute, values, passes_through }
                }
                (Question::Threshold { attribute, rank }, Some(Values::Numeric(numbers))) => {
                    Test::Threshold { attribute, threshold: numbers[rank as usize] }
                }
                (Question::Has { feature }, _) => Test::Has(table.features[feature as usize]),
                _ => unreachable!("a question fits its attribute's type"),
            }
        });
        nodes[index].children =
            draft.branches.into_iter().map(|(_, child)| self.finish(child, nodes)).collect();
        index as u32
    }
}

impl Question {
    fn attribute(self) -> Option<usize> {
        match self {
            Self::Value { attribute } | Self::Threshold { attribute, .. } => Some(attribute),
            Self::Has { .. } => None,
        }
    }
}

impl Data<'_> {
    /// Cuts cases where the class changes, and weighs each class.
    pub fn class_runs<'a>(&self, mut cases: &'a [Case]) -> impl Iterator<Item = (&'a [Case], f64)> {
        std::iter::from_fn(move || {
            let class = cases.first()?.class;
            let run = cases.split_off(..cases.partition_point(|case| case.class == class))?;
            Some((run, self.weight(run)))
        })
    }

    fn weight(&self, cases: &[Case]) -> f64 {
        match self.has_fractions {
            true => cases.iter().map(|case| f64::from(case.weight)).sum(),
            false => cases.len() as f64,
        }
    }

    fn answers(&self, question: Question, cases: &[Case]) -> Vec<u32> {
        let codes = |attribute| {
            let column = self.table.column(attribute);
            cases.iter().map(|case| column[case.row as usize])
        };
        match question {
            Question::Value { attribute } => codes(attribute).collect(),
            Question::Threshold { attribute, rank } => codes(attribute)
                .map(|code| if code == MISSING { code } else { u32::from(code > rank) })
                .collect(),
            Question::Has { feature } => {
                let has = |case: &Case| self.table.features_of.get(case.row as usize).contains(&feature);
                cases.iter().map(|case| u32::from(has(case))).collect()
            }
        }
    }

    /// The cases that give each answer, in order of answer. A case whose value is missing goes
    /// down every branch, in proportion to the branch's weight.
    pub fn divide(&mut self, question: Question, cases: &[Case]) -> Vec<(u32, Vec<Case>)> {
        let answers = self.answers(question, cases);
        let count =
            if let Question::Value { attribute } = question { self.table.values[attribute].len() } else { 2 };
        self.by_answer.resize(self.by_answer.len().max(count), 0);
        let (mut parts, mut weights) = (Vec::with_capacity(count.min(cases.len())), Vec::new());
        let mut branch_of = |answer: u32, parts: &mut Vec<(u32, Vec<Case>)>| {
            let number = &mut self.by_answer[answer as usize];
            if *number == 0 {
                parts.push((answer, Vec::new()));
                *number = parts.len() as u32;
            }
            *number as usize - 1
        };
        if self.has_fractions {
            for (&answer, case) in answers.iter().zip(cases).filter(|(answer, _)| **answer != MISSING) {
                let branch = branch_of(answer, &mut parts);
                weights.resize(parts.len(), 0.0);
                weights[branch] += f64::from(case.weight);
            }
        }
        let (total, mut rest) = (weights.iter().sum::<f64>(), cases);
        // The cases are in order of class, so a good question gives long stretches of one answer.
        for alike in answers.chunk_by(|a, b| a == b) {
            let stretch = rest.split_off(..alike.len()).unwrap_or_default();
            if alike[0] != MISSING {
                let branch = branch_of(alike[0], &mut parts);
                parts[branch].1.extend_from_slice(stretch);
                continue;
            }
            for ((_, part), weight) in parts.iter_mut().zip(&weights) {
                let share = |case: &Case| Case { weight: case.weight * (weight / total) as f32, ..*case };
                part.extend(stretch.iter().map(share).filter(|case| case.weight >= LEAST_WEIGHT));
            }
        }
        parts.iter().for_each(|(answer, _)| self.by_answer[*answer as usize] = 0);
        parts.sort_unstable_by_key(|(answer, _)| *answer);
        parts
    }

    /// The weight of the cases that passing their value through would get right.
    pub fn copied(&self, question: Question, runs: &Runs) -> f64 {
        let Question::Value { attribute } = question else { return 0.0 };
        let Values::Nominal(symbols) = &self.table.values[attribute] else { return 0.0 };
        let (column, mut copied) = (self.table.column(attribute), 0.0);
        for (cases, _) in runs {
            let Some(code) = symbols.get_index_of(&self.classes[cases[0].class as usize]) else { continue };
            let copies = cases.iter().filter(|case| column[case.row as usize] == code as u32);
            copied = match self.has_fractions {
                true => copies.fold(copied, |sum, case| sum + f64::from(case.weight)),
                false => copied + copies.count() as f64,
            };
        }
        copied
    }
}
