//! Seeded simulations with a known truth: how often the statistics claim a lead between equal
//! learners, and whether their intervals hold the truth without being needlessly wide.
//!
//! The splits, the plan and the summary are the real ones. Only the data and the learners are made up.

mod designs;
mod worlds;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Interval, Results};
use crate::statistics::{ALPHA, mean};
use designs::{DESIGNS, Design};
use worlds::World;

/// The allowances of `evidence` were set on the runs before this one.
const FIRST_RUN: u64 = 1000;

/// How some intervals fared against the truth.
#[derive(Debug)]
struct Coverage {
    share: f64,
    /// Their width over the width at which 95% of them would hold the truth.
    width: f64,
}

impl Coverage {
    /// Each estimate comes with its interval and the truth.
    fn of(estimates: impl Iterator<Item = (f64, Interval, f64)>) -> Self {
        let reach = |(estimate, interval, truth): (f64, Interval, f64)| {
            let end = if truth < estimate { interval.low } else { interval.high };
            if truth == estimate { 0.0 } else { ((truth - estimate) / (end - estimate)).abs() }
        };
        let reaches = estimates.map(reach).sorted_by(f64::total_cmp).collect_vec();
        Self {
            share: share(reaches.iter().map(|&reach| reach <= 1.0)),
            width: 1.0 / reaches[reaches.len() * 95 / 100],
        }
    }

    fn is_calibrated(&self, slack: f64) -> bool {
        (0.93 - slack..=0.99 + slack / 4.0).contains(&self.share) && self.width <= 1.5 + 5.0 * slack
    }
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:.1} | {:.2}", 100.0 * self.share, self.width)
    }
}

fn share(events: impl Iterator<Item = bool>) -> f64 {
    mean(events.map(f64::from)).unwrap()
}

/// The results of `learners` equal learners on fresh data, so many times, each with their true accuracy.
fn simulate(design: &Design, world: World, learners: usize, times: u64) -> Vec<(Results, f64)> {
    let runs: Vec<_> = (FIRST_RUN..FIRST_RUN + times)
        .into_par_iter()
        .map(|number| design.run(world, learners, number))
        .collect();
    // A test item is new to its model, so the mean over all the runs tends to the truth.
    let first_rows = runs.iter().flat_map(|(results, _)| &results.summary[..learners]);
    let overall = mean(first_rows.filter_map(|row| row.scores.test_accuracy)).unwrap();
    runs.into_iter().map(|(results, truth)| (results, truth.unwrap_or(overall))).collect()
}

/// Prints a line of the table in the docs. `slack` allows for the error of a short simulation.
fn is_calibrated(design: &Design, world: World, times: u64, slack: f64) -> bool {
    let runs = simulate(design, world, 2, times);
    let false_leads = share(runs.iter().map(|(results, _)| results.comparisons[0].p < ALPHA));
    let accuracy = Coverage::of(runs.iter().map(|(results, truth)| {
        let row = &results.summary[0];
        (row.scores.test_accuracy.unwrap(), row.test_interval.unwrap(), *truth)
    }));
    let pairs = runs.iter().map(|(results, _)| &results.comparisons[0]);
    let difference = Coverage::of(pairs.filter_map(|pair| Some((pair.difference, pair.interval?, 0.0))));
    let holds =
        false_leads <= 0.07 + slack && accuracy.is_calibrated(slack) && difference.is_calibrated(slack);
    let mark = if holds { "" } else { " missed" };
    println!("| {} | {world} | {:.1} | {accuracy} | {difference} |{mark}", design.name, 100.0 * false_leads);
    holds
}

fn misses(times: u64, slack: f64) -> Vec<String> {
    let cases = DESIGNS.iter().cartesian_product(World::ALL).filter(|(design, world)| design.suits(*world));
    let missed = cases.filter(|&(design, world)| !is_calibrated(design, world, times, slack));
    missed.map(|(design, world)| format!("{} with {world}", design.name)).collect()
}

/// Eight equal learners, four of each family, of which the best is picked by its test accuracy.
fn picking_is_allowed_for(times: u64, slack: f64) {
    for design in ["disjoint", "fixed", "generated"].map(Design::named) {
        let runs = simulate(design, World::Seeds, 8, times);
        let verdicts = || runs.iter().map(|(results, truth)| (&results.verdicts[0], *truth));
        let holds = |interval: Interval, truth: f64| (interval.low..=interval.high).contains(&truth);
        let false_leads = share(verdicts().map(|(verdict, _)| verdict.best.tied.is_empty()));
        let kept = share(verdicts().map(|(verdict, _)| verdict.has_among_best("0")));
        let picked = share(verdicts().map(|(verdict, truth)| holds(verdict.best.interval, truth)));
        let lead = share(verdicts().map(|(verdict, _)| holds(verdict.symbolic_lead.unwrap(), 0.0)));
        let figures = [false_leads, kept, picked, lead].map(|share| format!("{:.1}", 100.0 * share));
        println!("| {} | {} |", design.name, figures.join(" | "));
        assert!(
            false_leads <= 0.07 && kept.min(picked).min(lead) >= 0.93 - slack,
            "{}: {figures:?}",
            design.name
        );
    }
}

#[test]
fn every_design_is_calibrated_in_a_short_simulation() {
    assert_eq!(misses(150, 0.05), [""; 0]);
    picking_is_allowed_for(100, 0.05);
}

#[test]
#[ignore = "it takes minutes; it prints the tables of docs/statistics.md"]
fn every_design_is_calibrated() {
    let missed = misses(2000, 0.0);
    picking_is_allowed_for(2000, 0.0);
    assert_eq!(missed, [""; 0]);
}

#[test]
fn too_few_fits_give_no_verdict() {
    for (name, repeats) in [("fixed", 1), ("fixed", 2), ("disjoint", 1), ("disjoint", 2)] {
        let design = Design { repeats, ..*Design::named(name) };
        for (results, _) in simulate(&design, World::Seeds, 2, 50) {
            let verdict = &results.verdicts[0];
            assert!(verdict.needs.is_some() && verdict.best.tied.len() == 1, "{name}, {repeats}");
            let intervals = results.comparisons.iter().filter_map(|pair| pair.interval);
            assert!(intervals.into_iter().all(|interval| interval.low >= -1.0 && interval.high <= 1.0));
        }
    }
}
