//! Which cells a shard has, and in what order cells run. Both follow from the plan alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use anyhow::{Context, Result};
use itertools::Itertools;
use wugbench_learners::{Family, Options};

use crate::plan::{Plan, Planned};

/// One of `count` shares of a plan.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard =
            text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.context("give I/N, where I is from 1 to N, such as 2/8")
    }
}

/// A guess at a cell's time, in about microseconds. It need only tell long cells from short ones.
fn cost(plan: &Plan, cell: &Planned) -> u64 {
    const OF_ANY_CELL: u64 = 1000;
    const OF_STARTING_A_PROGRAM: u64 = 1_000_000;
    let of_example = if cell.family == Family::Connectionist { 10 } else { 2 };
    let of_fit = |options: &Options| {
        let factors = ["epochs", "cycles", "ensemble"].iter().filter_map(|name| options.get(*name)?.as_u64());
        factors.fold(of_example * cell.train_size as u64, u64::saturating_mul)
    };
    let start =
        if plan.externals.contains_key(&cell.key.learner) { OF_STARTING_A_PROGRAM } else { OF_ANY_CELL };
    cell.key.candidates.iter().map(of_fit).fold(start + cell.test_size as u64, u64::saturating_add)
}

/// The cells of each shard that has any. The longest cell goes to the shard with the least so far.
/// The repeats of one row go in turn, so a wrong guess at their cost falls on all shards alike.
pub fn shares(plan: &Plan, count: usize) -> Vec<Vec<usize>> {
    let cells = plan.cells.iter().enumerate().unique_by(|(_, cell)| &cell.id);
    let cells =
        cells.map(|(index, cell)| (Reverse(cost(plan, cell)), cell.study, &cell.label, index)).sorted();
    let mut shares = vec![Vec::new(); count.min(cells.len())];
    let mut loads: BinaryHeap<_> = (0..shares.len()).map(|shard| Reverse((0, shard))).collect();
    for (Reverse(cost), .., index) in cells {
        let Reverse((load, shard)) = &mut *loads.peek_mut().expect("there is a shard");
        *load += u128::from(cost);
        shares[*shard].push(index);
    }
    shares
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// Its cells, repeat by repeat, so that an interrupted run has whole repeats. Within one, the longest
    /// are first, so that none is left to run alone; but a study's stay together, to share their split.
    pub fn cells(self, plan: &Plan) -> Vec<usize> {
        let mut longest = vec![0; plan.studies.len()];
        plan.cells.iter().for_each(|cell| longest[cell.study] = longest[cell.study].max(cost(plan, cell)));
        let mut cells = shares(plan, self.count).into_iter().nth(self.number - 1).unwrap_or_default();
        cells.sort_by_cached_key(|&index| {
            let cell = &plan.cells[index];
            (cell.key.repeat, Reverse(longest[cell.study]), cell.study, Reverse(cost(plan, cell)), index)
        });
        cells
    }
}
