//! A finished tree, and how it classifies.

use serde::{Deserialize, Serialize};
use wugbench_datasets::{Feature, Filler, Symbol};

use crate::attributes::{Attributes, Row};
use crate::slots::{self, Beliefs};

/// A node this deep is a leaf. It keeps recursion within the smallest usual stack.
pub(super) const MOST_DEPTH: usize = 1000;

#[derive(Serialize, Deserialize)]
pub(super) struct Tree {
    /// The classes of this slot, in order of name, which breaks ties.
    pub classes: Vec<Symbol>,
    /// The root is first, and every child comes after its parent.
    pub nodes: Vec<Node>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Node {
    /// The weight of each class among the training examples that came here, in order of class.
    pub counts: Vec<(u32, f64)>,
    /// `None` for a leaf.
    pub test: Option<Test>,
    pub children: Vec<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Test {
    /// One child for each of `values`. `passes_through` is the default for any other value.
    Value { attribute: usize, values: Vec<Symbol>, passes_through: bool },
    /// The first child takes numbers up to the threshold, the second the others.
    Threshold { attribute: usize, threshold: f64 },
    /// The first child takes the inputs that lack the feature.
    Has(Feature),
}

pub(super) enum Step {
    Child(usize),
    /// The value is unknown, so every child has a say.
    AllChildren,
    /// The node's own examples decide.
    Stay,
    PassThrough(Symbol),
}

impl Node {
    pub fn weight(&self) -> f64 {
        self.counts.iter().map(|(_, weight)| weight).sum()
    }

    /// The commonest class and its weight.
    pub fn majority(&self) -> (u32, f64) {
        self.counts.iter().fold((0, 0.0), |best, &count| if count.1 > best.1 { count } else { best })
    }

    pub fn step(&self, row: &Row) -> Step {
        match &self.test {
            None => Step::Stay,
            Some(Test::Has(feature)) => Step::Child(usize::from(row.features.contains(feature))),
            Some(Test::Threshold { attribute, threshold }) => match row.values[*attribute] {
                Filler::Number(number) => Step::Child(usize::from(number > *threshold)),
                _ => Step::AllChildren,
            },
            Some(Test::Value { attribute, values, passes_through }) => match row.values[*attribute] {
                Filler::Symbol(symbol, _) => match values.iter().position(|&value| value == symbol) {
                    Some(branch) => Step::Child(branch),
                    None if *passes_through => Step::PassThrough(symbol),
                    None => Step::Stay,
                },
                _ => Step::AllChildren,
            },
        }
    }
}

impl Tree {
    pub fn child(&self, node: &Node, branch: usize) -> &Node {
        &self.nodes[node.children[branch] as usize]
    }

    pub fn majority(&self, node: &Node) -> Symbol {
        self.classes[node.majority().0 as usize]
    }

    pub fn classify(&self, row: &Row) -> Symbol {
        let mut node = &self.nodes[0];
        loop {
            match node.step(row) {
                Step::Child(branch) => node = self.child(node, branch),
                Step::Stay => return self.majority(node),
                Step::PassThrough(symbol) => return symbol,
                Step::AllChildren => return self.beliefs(row)[0].0,
            }
        }
    }

    /// The class shares at the leaves that the row reaches. They are smoothed by one example spread
    /// evenly over the classes, which keeps their order and makes a small leaf less sure.
    pub fn beliefs(&self, row: &Row) -> Beliefs {
        let mut beliefs: Beliefs = self.classes.iter().map(|&class| (class, 0.0)).collect();
        let mut evidence = 0.0;
        let mut reached = vec![(&self.nodes[0], 1.0)];
        while let Some((node, share)) = reached.pop() {
            let weight = node.weight();
            match node.step(row) {
                Step::Child(branch) => reached.push((self.child(node, branch), share)),
                Step::AllChildren => {
                    let children = node.children.iter().map(|&child| &self.nodes[child as usize]);
                    reached.extend(children.map(|child| (child, share * child.weight() / weight)));
                }
                Step::Stay => {
                    evidence += share * weight;
                    node.counts
                        .iter()
                        .for_each(|&(class, count)| beliefs[class as usize].1 += share * count / weight);
                }
                Step::PassThrough(symbol) => {
                    evidence += share;
                    match beliefs.iter_mut().find(|(class, _)| *class == symbol) {
                        Some((_, belief)) => *belief += share,
                        None => beliefs.push((symbol, share)),
                    }
                }
            }
        }
        let even = 1.0 / beliefs.len() as f64;
        beliefs.iter_mut().for_each(|(_, belief)| *belief = (evidence * *belief + even) / (evidence + 1.0));
        slots::rank(&mut beliefs);
        beliefs
    }

    /// Whether a tree from a file is a tree, of bounded depth, whose numbers all name something.
    pub fn is_sound(&self, attributes: &Attributes) -> bool {
        let mut depths = vec![None; self.nodes.len()];
        !self.nodes.is_empty()
            && self.nodes.iter().enumerate().all(|(index, node)| {
                let depth = depths[index].unwrap_or(0);
                let (attribute, branches) = match &node.test {
                    None => (None, 0),
                    Some(Test::Value { attribute, values, .. }) => (Some(*attribute), values.len()),
                    Some(Test::Threshold { attribute, .. }) => (Some(*attribute), 2),
                    Some(Test::Has(_)) => (None, 2),
                };
                let is_new_child = |&child: &u32| {
                    child as usize > index
                        && depths
                            .get_mut(child as usize)
                            .is_some_and(|slot| slot.replace(depth + 1).is_none())
                };
                depth <= MOST_DEPTH
                    && attribute.is_none_or(|attribute| attribute < attributes.list.len())
                    && !node.counts.is_empty()
                    && node.counts.iter().all(|&(class, _)| (class as usize) < self.classes.len())
                    && node.children.len() == branches
                    && node.children.iter().all(is_new_child)
            })
    }
}
