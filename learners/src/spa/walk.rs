//! A tree as the paths from its root, which are its production rules.

use itertools::Itertools;
use wugbench_datasets::{Feature, Symbol};

use super::Forest;
use super::tree::{Node, Step, Test, Tree};
use crate::attributes::{Attribute, Row};

/// What holds on one branch.
#[derive(Clone)]
pub(crate) enum Condition<'a> {
    Is(Attribute, Symbol),
    /// The default branch.
    NoneOf(Attribute, &'a [Symbol]),
    AtMost(Attribute, f64),
    Above(Attribute, f64),
    Has(Feature),
    Lacks(Feature),
}

/// Where a branch leads.
pub(super) enum Outcome<'a> {
    Subtree(&'a Node),
    Class(Symbol, Option<f64>),
    ValueOf(Attribute),
}

pub(super) struct Walker<'a> {
    pub forest: &'a Forest,
    pub tree: &'a Tree,
}

type Visit<'a, 'v> = &'v mut dyn FnMut(&[Condition<'a>], &Outcome<'a>);

impl<'a> Walker<'a> {
    fn outcome(&self, node: &'a Node) -> Outcome<'a> {
        if node.test.is_some() {
            Outcome::Subtree(node)
        } else {
            Outcome::Class(self.tree.majority(node), Some(node.weight()))
        }
    }

    fn branches(&self, node: &'a Node) -> Vec<(Condition<'a>, Outcome<'a>)> {
        let attribute = |index: &usize| self.forest.attributes.list[*index];
        let child = |branch| self.outcome(self.tree.child(node, branch));
        let pair = |first, second| vec![(first, child(0)), (second, child(1))];
        match &node.test {
            None => Vec::new(),
            Some(Test::Has(feature)) => pair(Condition::Lacks(*feature), Condition::Has(*feature)),
            Some(Test::Threshold { attribute: index, threshold }) => pair(
                Condition::AtMost(attribute(index), *threshold),
                Condition::Above(attribute(index), *threshold),
            ),
            Some(Test::Value { attribute: index, values, passes_through }) => {
                let tested = attribute(index);
                let default = if *passes_through {
                    Outcome::ValueOf(tested)
                } else {
                    Outcome::Class(self.tree.majority(node), None)
                };
                let listed = values.iter().enumerate().sorted_by_key(|(_, value)| **value);
                let listed = listed.map(|(branch, value)| (Condition::Is(tested, *value), child(branch)));
                listed.chain([(Condition::NoneOf(tested, values), default)]).collect()
            }
        }
    }

    /// The conditions that a row meets, and where they lead. A missing value stops it short of a leaf.
    pub fn follow(&self, row: &Row) -> (Vec<Condition<'a>>, Outcome<'a>) {
        let (mut path, mut outcome) = (Vec::new(), self.outcome(&self.tree.nodes[0]));
        while let Outcome::Subtree(node) = outcome {
            let mut branches = self.branches(node);
            let place = match (node.step(row), &node.test) {
                (Step::AllChildren, _) => break,
                (Step::Child(branch), Some(Test::Value { values, .. })) => {
                    values.iter().filter(|value| **value < values[branch]).count()
                }
                (Step::Child(branch), _) => branch,
                _ => branches.len() - 1,
            };
            let (condition, next) = branches.swap_remove(place);
            path.push(condition);
            outcome = next;
        }
        (path, outcome)
    }

    /// Visits the root and every branch, depth first, with the conditions that lead there.
    pub fn walk(&self, visit: Visit<'a, '_>) {
        self.descend(self.outcome(&self.tree.nodes[0]), &mut Vec::new(), visit);
    }

    fn descend(&self, outcome: Outcome<'a>, path: &mut Vec<Condition<'a>>, visit: Visit<'a, '_>) {
        visit(path, &outcome);
        let Outcome::Subtree(node) = outcome else { return };
        for (condition, outcome) in self.branches(node) {
            path.push(condition);
            self.descend(outcome, path, visit);
            path.pop();
        }
    }
}

impl Forest {
    /// Visits each leaf with its output slot, its conditions, its class and its training examples.
    pub fn each_leaf(&self, mut visit: impl FnMut(usize, &[Condition], Symbol, f64)) {
        for (slot, tree) in self.trees.iter().enumerate() {
            Walker { forest: self, tree }.walk(&mut |path, outcome| {
                if let Outcome::Class(class, Some(examples)) = outcome {
                    visit(slot, path, *class, *examples);
                }
            });
        }
    }
}
