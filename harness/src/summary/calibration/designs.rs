//! The designs that are simulated, and a run of one.

use std::sync::{Arc, LazyLock};

use itertools::iproduct;
use rand::RngExt;
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::{
    Binding, Column, Dataset, Example, Generator, Input, Kind, Protocol, Representation, Sampling, Schema,
    Source, Symbol, Use, generator,
};
use wugbench_learners::Family;

use super::worlds::{Fit, World};
use crate::cell::{Key, Outcome, Scores};
use crate::origin::Origin;
use crate::plan::{Plan, Planned, Study, TestParts, are_independent};
use crate::summary::Results;

const POOL: usize = 400;
/// A row has two halves of this many columns, which say equally much of its label.
pub const HALF: usize = 4;

#[derive(Clone, Copy)]
pub struct Design {
    pub name: &'static str,
    pub sampling: Sampling,
    pub is_generated: bool,
    /// The first is the one that is judged.
    pub train_sizes: &'static [usize],
    pub repeats: usize,
    pub seeds: usize,
    /// The items of one lemma.
    pub group: usize,
}

const DISJOINT: Design = Design {
    name: "disjoint",
    sampling: Sampling::Disjoint,
    is_generated: false,
    train_sizes: &[300],
    repeats: 10,
    seeds: 1,
    group: 1,
};
const KFOLD: Design =
    Design { name: "10 folds", sampling: Sampling::Kfold, train_sizes: &[], repeats: 1, ..DISJOINT };
const FIXED: Design = Design { name: "fixed", sampling: Sampling::Fixed, ..DISJOINT };
const GENERATED: Design = Design { name: "generated", is_generated: true, train_sizes: &[20], ..DISJOINT };

pub const DESIGNS: &[Design] = &[
    DISJOINT,
    Design { name: "disjoint, 3 repeats", repeats: 3, ..DISJOINT },
    Design { name: "disjoint, 30 repeats", repeats: 30, ..DISJOINT },
    Design { name: "disjoint, 3 seeds", seeds: 3, ..DISJOINT },
    Design { name: "disjoint, grouped", group: 5, ..DISJOINT },
    Design { name: "disjoint, 30 of nested sizes", train_sizes: &[30, 300], ..DISJOINT },
    Design { name: "frequency", sampling: Sampling::Frequency, train_sizes: &[200], ..DISJOINT },
    KFOLD,
    Design { name: "10 folds, 3 repeats", repeats: 3, ..KFOLD },
    Design { name: "10 folds, 3 seeds", seeds: 3, ..KFOLD },
    Design { name: "pac", sampling: Sampling::Pac, ..DISJOINT },
    GENERATED,
    Design { name: "generated, 3 seeds", seeds: 3, ..GENERATED },
    FIXED,
    Design { name: "fixed, 3 repeats", repeats: 3, ..FIXED },
    Design { name: "fixed, 1 repeat, 5 seeds", repeats: 1, seeds: 5, ..FIXED },
    Design { name: "fixed, grouped", group: 5, ..FIXED },
    Design { name: "fixed, 30 of nested sizes", train_sizes: &[30, 300], ..FIXED },
];

static GRAMMAR: LazyLock<Arc<Grammar>> = LazyLock::new(|| {
    let text = "s = A<n> B<n> C<n> D<n> E<n> F<n> G<n>\nn = a* | b* | c* | d* | e* | f* | g* | h*";
    Grammar::parse("simulated", text).unwrap().into()
});

impl Design {
    pub fn named(name: &str) -> &'static Self {
        DESIGNS.iter().find(|design| design.name == name).unwrap()
    }

    pub fn suits(&self, world: World) -> bool {
        match world {
            World::Seeds => true,
            World::Items => self.seeds == 1,
            // Only where all the data is drawn anew is the truth the same in every run.
            World::Trees => {
                self.seeds == 1
                    && !self.is_generated
                    && !matches!(self.sampling, Sampling::Fixed | Sampling::Pac)
            }
        }
    }

    fn source(&self, random: &mut Generator) -> Source {
        if self.is_generated {
            return Source::Generated(GRAMMAR.clone());
        }
        let row = |row: usize| {
            let label = random.random_bool(0.6);
            let column = |column: usize| {
                let leaning = if label { 0.6 } else { 0.0 };
                let value = (3.0 * random.random::<f64>() + leaning * (column % HALF) as f64) as usize;
                Binding::symbol(Symbol::position(column), Symbol::position(value))
            };
            let mut bindings = Vec::from_fn(2 * HALF, column);
            bindings.push(Binding::symbol("row", Symbol::position(row)));
            let target: Arc<[Symbol]> = [Symbol::new(if label { "yes" } else { "no" })].into();
            Example {
                tags: target.clone(),
                group: (self.group > 1).then(|| Symbol::position(row / self.group)),
                frequency: 1.0 / (row + 10) as f64,
                ..Example::new(Input::new(bindings, Vec::new()), target)
            }
        };
        let mut examples = Vec::from_fn(POOL, row);
        let test = examples.split_off(if self.sampling == Sampling::Fixed { 3 * POOL / 4 } else { POOL });
        let schema = Schema::new(Kind::Table, vec![Column::new("label", Use::Target)]);
        Dataset::with_parts(schema, examples, test, Vec::new()).into()
    }

    /// The results of run `number`, and the learners' true accuracy if the world knows it.
    pub fn run(&self, world: World, learners: usize, number: u64) -> (Results, Option<f64>) {
        let source = self.source(&mut generator(self.name, &[number]));
        let protocol = Protocol {
            train_sizes: self.train_sizes.to_vec(),
            test_size: (self.sampling != Sampling::Kfold).then_some(POOL / 4),
            repeats: self.repeats,
            ..Protocol::new(self.sampling, number)
        };
        let study = Study {
            name: String::new(),
            task: String::new(),
            kind: source.schema().kind,
            origin: Origin::Task(String::new()),
            independent_repeats: are_independent(&protocol, &source),
            protocol,
            timeout: None,
            memory_limit: None,
            megabytes: 0,
            phonemes: false,
            wugs: None,
            corpus: Default::default(),
        };
        let (mut cells, mut outcomes, mut tests) = (Vec::new(), Vec::new(), TestParts::default());
        for repeat in 0..study.protocol.draws() {
            let split = study.protocol.draw(&source, repeat).unwrap().remove(0);
            tests.add(&study, &split.test);
            let key = Key { repeat, ..Key::new(&split, Representation::Native, "", Default::default()) };
            for (learner, refit) in iproduct!(0..learners, 0..self.seeds) {
                let hits = world.hits(&Fit {
                    run: number,
                    learner,
                    repeat,
                    refit,
                    split: &split,
                    sampling: self.sampling,
                });
                outcomes.push(Some(Outcome {
                    scores: Scores {
                        test_accuracy: Some(crate::scoring::accuracy(&hits)),
                        ..Scores::default()
                    },
                    hits: Outcome::write_hits(&hits),
                    uses_seed: world == World::Seeds,
                    ..Outcome::default()
                }));
                cells.push(Planned {
                    id: String::new(),
                    study: 0,
                    step: 0,
                    train_size: split.train.len(),
                    test_size: split.test.len(),
                    label: learner.to_string(),
                    family: if learner < 4 { Family::Symbolic } else { Family::Connectionist },
                    shade: 0,
                    key: Key { refit, ..key.clone() },
                });
            }
        }
        let plan = Plan { studies: vec![study], tests: vec![tests], cells, ..Plan::default() };
        (Results::new(&plan, &outcomes, &[Vec::new()]), world.truth(number, &source, self.sampling))
    }
}
