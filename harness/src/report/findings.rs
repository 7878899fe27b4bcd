//! The results in plain words: who wins, by how much, how surely, and at what cost.

use itertools::Itertools;

use super::numbers::{duration, interval, p_clause, percent, rounded};
use crate::summary::{Comparison, Ranking, Results, Row, StudyInfo};
use crate::terminal::counted;

const SIGNIFICANCE: f64 = 0.05;
/// With more studies than this, the findings speak only of the whole.
const MOST_STUDIES: usize = 12;

pub fn findings(results: &Results) -> Vec<String> {
    let studies = results.unstaged().filter(|_| results.studies.len() <= MOST_STUDIES);
    let of_study = |study| {
        [Some(winner(results, study)), super::published::order(study, results.final_rows(&study.name))]
    };
    let mut findings = studies.flat_map(of_study).flatten().collect_vec();
    findings.extend(results.factors.iter().filter(|factors| factors.train_size.is_some()).map(|factors| {
        let shares = [factors.learner, factors.representation, factors.interactions].map(percent);
        let [learner, representation, both] = &shares;
        let (study, size) = (&factors.study, factors.train_size.unwrap_or_default());
        format!(
            "On {study} with {size} training examples, the learner explains {learner}% of the variation in accuracy, the \
             representation {representation}%, and their interaction {both}%."
        )
    }));
    findings.extend(results.ranking.as_ref().and_then(overall));
    findings.extend(results.wugs.iter().filter_map(super::wugs::finding));
    findings.extend(super::matrix::findings(results));
    findings.extend(cautions(results));
    findings
}

fn winner(results: &Results, study: &StudyInfo) -> String {
    let rows = results.final_rows(&study.name);
    if study.has_no_right_answers() {
        let shares = rows
            .iter()
            .filter_map(|row| Some(format!("{} {}%", row.subject.label, percent(row.scores.test_accuracy?))));
        return format!(
            "Invented verbs have no right answer. The share that gets the regular suffix is: {}.",
            shares.format(", ")
        );
    }
    let ranked = rows
        .iter()
        .filter_map(|row| Some((row, row.rank?)))
        .sorted_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(row, _)| row)
        .collect_vec();
    let Some((best, accuracy)) = ranked.first().and_then(|best| Some((best, best.scores.test_accuracy?)))
    else {
        return format!("On {}, no learner finished all its cells, so none is ranked.", study.name);
    };
    let (name, size) = (&best.subject.label, best.subject.train_size);
    let bounds =
        best.test_interval.map_or_default(|bounds| format!(" (95% interval {})", interval(bounds)));
    let mut text = format!(
        "On {} with {size} training examples, {name} gets {}% right{bounds}.",
        study.name,
        percent(accuracy)
    );
    let next = ranked.get(1).copied();
    if let Some(next) = next {
        let is_theirs = |comparison: &&Comparison| {
            let pair = [&comparison.first, &comparison.second];
            (&comparison.study, comparison.step) == (&study.name, best.subject.step)
                && pair.contains(&name)
                && pair.contains(&&next.subject.label)
        };
        text.extend(
            results
                .comparisons
                .iter()
                .find(is_theirs)
                .map(|comparison| lead(comparison, &next.subject.label)),
        );
    }
    text.extend(cost(best, next.filter(|_| results.provenance.machines.len() == 1)));
    text
}

fn lead(comparison: &Comparison, next: &str) -> String {
    if comparison.difference == 0.0 {
        return format!(" There is no difference between it and {next}.");
    }
    let points =
        if comparison.difference < 0.0005 { "under 0.1".to_owned() } else { percent(comparison.difference) };
    let bounds = comparison
        .interval
        .map_or_default(|bounds| format!("unadjusted interval {}; ", interval(bounds)));
    let verdict = if comparison.p_holm < SIGNIFICANCE { "a clear lead" } else { "which may be chance" };
    format!(
        " That is {points} points more than the next best, {next}, {verdict} ({bounds}Holm {}).",
        p_clause(comparison.p_holm)
    )
}

fn cost(best: &Row, next: Option<&Row>) -> Option<String> {
    let seconds = best.timing?.fit_cpu_s;
    let against = next.and_then(|next| {
        let (label, ratio) = (&next.subject.label, seconds / next.timing?.fit_cpu_s);
        Some(match ratio {
            1.1.. => format!(", {} times as long as {label}", rounded(ratio)),
            ..0.9 => format!("; {label} takes {} times as long", rounded(1.0 / ratio)),
            _ => format!(", about as long as {label}"),
        })
    });
    Some(format!(" Its fit takes {}{}.", duration(seconds), against.unwrap_or_default()))
}

fn overall(ranking: &Ranking) -> Option<String> {
    let (p, statistic) = ranking.friedman_p.zip(ranking.friedman_statistic)?;
    let best = ranking.learners.iter().min_set_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank));
    let verdict =
        if p < SIGNIFICANCE { "finds that the learners differ" } else { "cannot tell the learners apart" };
    let caveat =
        if ranking.studies.len() < 6 { "; with so few data sets it is only a rough guide" } else { "" };
    Some(format!(
        "Over {} data sets, the best mean rank, {:.2}, goes to {}. Friedman's test {verdict} (chi-squared {statistic:.2}, {}){caveat}.",
        ranking.studies.len(),
        best.first()?.mean_rank,
        best.iter().map(|learner| &learner.label).join(" and "),
        p_clause(p)
    ))
}

fn cautions(results: &Results) -> Vec<String> {
    let mut cautions = results.caveats.clone();
    for splits in results
        .splits
        .chunk_by(|a, b| a.study == b.study)
        .filter(|splits| !results.outline.stages.contains(&splits[0].study))
        .take(MOST_STUDIES)
    {
        let study = &splits[0].study;
        let (seen, tested) =
            splits.iter().fold((0, 0), |sums, split| (sums.0 + split.overlap.item, sums.1 + split.test_size));
        if seen > 0 {
            let share = percent(seen as f64 / tested as f64);
            cautions.push(format!(
                "On {study}, {share}% of the test examples have an input that is also in training."
            ));
        }
        if let Some(most @ 1..) = splits.iter().map(|split| split.overlap.conflicts).max() {
            cautions.push(format!(
                "On {study}, a training part has up to {} with conflicting targets.",
                counted(most, "input")
            ));
        }
    }
    let faults = results.cells.iter().filter(|cell| cell.outcome.status.is_fault()).count();
    if faults > 0 {
        cautions.push(format!(
            "{} failed or timed out. A learner that lacks a cell is not ranked.",
            counted(faults, "cell")
        ));
    }
    if results.unfinished > 0 {
        cautions.push(format!("The run is unfinished: it lacks {}.", counted(results.unfinished, "cell")));
    }
    let (machines, jobs) = (&results.provenance.machines, &results.provenance.jobs);
    if machines.len() > 1 {
        cautions.push(format!(
            "Cells were timed on different machines ({}), so their times cannot be compared.",
            machines.iter().join("; ")
        ));
    }
    if jobs.len() > 1 {
        cautions.push(format!(
            "Cells were timed under different --jobs ({}), which can change their times.",
            jobs.iter().join(", ")
        ));
    }
    cautions
}
