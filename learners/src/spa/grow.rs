//! Divide and conquer: grows one tree from the root down.

use itertools::Itertools;
use wugbench_datasets::Symbol;

use super::attributes::{MISSING, Table, Values};
use super::splits::{Case, Question, Search};
use super::tree::{MOST_DEPTH, Node, Test, Tree};
use super::{Fallback, Spa, prune};
use crate::units::Vocabulary;

/// A fraction of an example below this is dropped, or missing values would copy it without end.
const LEAST_WEIGHT: f32 = 1e-4;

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
    /// Scratch: for each answer, the number of its branch.
    branch_of: Vec<u32>,
}

pub(super) struct Grower<'a> {
    options: &'a Spa,
    search: Search<'a>,
    data: Data<'a>,
}

impl<'a> Grower<'a> {
    pub fn new(options: &'a Spa, table: &'a Table) -> Self {
        Self {
            options,
            search: Search::new(options, table),
            data: Data { table, classes: Vec::new(), branch_of: Vec::new() },
        }
    }

    /// The tree that predicts `targets`, one for each row of the table.
    pub fn tree(&mut self, targets: impl Iterator<Item = Symbol>) -> Tree {
        let mut seen = Vocabulary::default();
        let numbers = targets.map(|target| seen.insert_full(target).0).collect_vec();
        self.data.classes = seen.iter().copied().sorted().collect();
        let by_name = seen
            .iter()
            .map(|class| self.data.classes.partition_point(|other| other < class) as u32)
            .collect_vec();
        let case = |(row, number): (u32, usize)| Case { row, class: by_name[number], weight: 1.0 };
        let mut cases = (0..).zip(numbers).map(case).collect_vec();
        radsort::sort_by_key(&mut cases, |case| case.class);

        let kept = self.options.prune.then(|| cases.clone());
        let mut draft = self.grow(cases, (0..self.data.table.values.len()).collect(), 0);
        if self.options.collapse || self.options.prune {
            prune::collapse(&mut draft);
        }
        if let Some(cases) = kept {
            prune::prune(&mut draft, &cases, &mut self.data, self.options.confidence);
        }
        let mut nodes = Vec::new();
        self.finish(draft, &mut nodes);
        Tree { classes: std::mem::take(&mut self.data.classes), nodes }
    }

    fn grow(&mut self, cases: Vec<Case>, mut varying: Vec<usize>, depth: usize) -> Draft {
        let runs = class_runs(&cases).collect_vec();
        let mut draft = Draft {
            counts: runs.iter().map(|(run, weight)| (run[0].class, *weight)).collect(),
            ..Draft::default()
        };
        if runs.len() > 1 && depth < MOST_DEPTH {
            draft.question = self.search.best(&runs, self.data.classes.len(), &mut varying);
        }
        let Some(question) = draft.question else { return draft };
        draft.copied = self.data.copied(question, &cases);
        let parts = self.data.divide(question, &cases);
        drop(cases);
        let grow = |(answer, part): (u32, Vec<Case>)| {
            let is_pure = part[0].class == part[part.len() - 1].class;
            (answer, self.grow(part, if is_pure { Vec::new() } else { varying.clone() }, depth + 1))
        };
        draft.branches = parts.into_iter().map(grow).collect();
        draft
    }

    /// Appends a draft's nodes, with symbols and numbers in place of codes, and returns its root.
    fn finish(&self, draft: Draft, nodes: &mut Vec<Node>) -> u32 {
        let (table, index) = (self.data.table, nodes.len());
        nodes.push(Node { counts: draft.counts, ..Node::default() });
        let passes_through = match self.options.default {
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

/// Cuts cases where the class changes, and weighs each class.
pub(super) fn class_runs(cases: &[Case]) -> impl Iterator<Item = (&[Case], f64)> {
    cases
        .chunk_by(|a, b| a.class == b.class)
        .map(|run| (run, run.iter().map(|case| f64::from(case.weight)).sum()))
}

impl Data<'_> {
    fn answers(&self, question: Question, cases: &[Case]) -> Vec<u32> {
        let column = question.attribute().map_or(&[][..], |attribute| self.table.column(attribute));
        let answer = |case: &Case| match question {
            Question::Has { feature } => {
                u32::from(self.table.features_of.get(case.row as usize).contains(&feature))
            }
            Question::Threshold { rank, .. } if column[case.row as usize] != MISSING => {
                u32::from(column[case.row as usize] > rank)
            }
            _ => column[case.row as usize],
        };
        cases.iter().map(answer).collect()
    }

    /// The cases that give each answer, in order of answer. A case whose value is missing goes
    /// down every branch, in proportion to the branch's weight.
    pub fn divide(&mut self, question: Question, cases: &[Case]) -> Vec<(u32, Vec<Case>)> {
        let answers = self.answers(question, cases);
        let known = || answers.iter().zip(cases).filter(|(answer, _)| **answer != MISSING);
        let highest = known().map(|(answer, _)| *answer as usize).max().unwrap_or(0);
        self.branch_of.resize(self.branch_of.len().max(highest + 1), MISSING);
        // Each branch's answer, size and weight.
        let mut branches: Vec<(u32, usize, f64)> = Vec::new();
        for (&answer, case) in known() {
            let branch = &mut self.branch_of[answer as usize];
            if *branch == MISSING {
                *branch = branches.len() as u32;
                branches.push((answer, 0, 0.0));
            }
            branches[*branch as usize].1 += 1;
            branches[*branch as usize].2 += f64::from(case.weight);
        }
        let total: f64 = branches.iter().map(|branch| branch.2).sum();
        let mut parts =
            branches.iter().map(|&(answer, size, _)| (answer, Vec::with_capacity(size))).collect_vec();
        for (&answer, case) in answers.iter().zip(cases) {
            if answer != MISSING {
                parts[self.branch_of[answer as usize] as usize].1.push(*case);
                continue;
            }
            for ((_, part), branch) in parts.iter_mut().zip(&branches) {
                let weight = case.weight * (branch.2 / total) as f32;
                part.extend((weight >= LEAST_WEIGHT).then_some(Case { weight, ..*case }));
            }
        }
        branches.iter().for_each(|branch| self.branch_of[branch.0 as usize] = MISSING);
        parts.sort_unstable_by_key(|(answer, _)| *answer);
        parts
    }

    /// The weight of the cases that passing their value through would get right.
    pub fn copied(&self, question: Question, cases: &[Case]) -> f64 {
        let Question::Value { attribute } = question else { return 0.0 };
        let Values::Nominal(symbols) = &self.table.values[attribute] else { return 0.0 };
        let column = self.table.column(attribute);
        let copies = |case: &&Case| {
            symbols.get_index(column[case.row as usize] as usize) == Some(&self.classes[case.class as usize])
        };
        cases.iter().filter(copies).map(|case| f64::from(case.weight)).sum()
    }
}
