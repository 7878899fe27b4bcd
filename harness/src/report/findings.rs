//! The results in plain words: who wins, by how much, how surely, and at what cost.

use itertools::Itertools;
use wugbench_datasets::Sampling;
use wugbench_learners::simple_rule;

use super::numbers::{duration, interval, listed, p_clause, percent, rounded};
use crate::statistics::ALPHA;
use crate::summary::{Comparison, LEAST_FITS, Need, Pick, Ranking, Results, Row, StudyInfo};
use crate::terminal::counted;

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
    if results.studies.len() > MOST_STUDIES {
        let lacking = results
            .studies
            .iter()
            .find_map(|study| Some(advice(results.verdicts(&study.name).last()?.needs?, study)));
        findings.extend(lacking.map(|advice| format!("Single data sets are not judged.{advice}")));
    }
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
    let Some(verdict) = rows.first().and_then(|row| results.verdict_on(row)) else {
        return format!("On {}, no learner finished all its cells, so none is ranked.", study.name);
    };
    if verdict.is_solved_by_a_constant {
        return format!(
            "On {}, all test examples have one label, so always giving it scores 100% and there is no winner. Test on examples of the other labels too.",
            study.name
        );
    }
    let Pick { label, accuracy, tied, .. } = &verdict.best;
    let picking = if tied.is_empty() { "" } else { ", allowing for picking the best" };
    let mut text = format!(
        "On {} with {} training examples, {label} gets {}% right (95% interval {}{picking}).",
        study.name,
        verdict.train_size,
        percent(*accuracy),
        interval(verdict.best.interval)
    );
    let row = |label: &String| rows.iter().find(|row| row.subject.label == *label);
    let next = verdict.against_next.as_ref();
    text.extend(next.map(|next| lead(next, tied.is_empty())));
    match verdict.needs {
        Some(need) => text += &advice(need, study),
        None if tied.len() > 1
            || tied.first().is_some_and(|only| next.is_some_and(|next| next.second != *only)) =>
        {
            text += &format!(" It cannot be told from {}.", listed(tied));
        }
        None => {}
    }
    text.extend(verdict.against_simple_rule.as_ref().map(against_simple_rule));
    if row(label).is_some_and(|best| best.subject.learner == simple_rule::NAME) && next.is_some() {
        text += " No learner beats the trivial rule.";
    }
    let timed_rival =
        next.and_then(|next| row(&next.second)).filter(|_| results.provenance.machines.len() == 1);
    text.extend(row(label).and_then(|best| cost(best, timed_rival)));
    if !verdict.unfitted.is_empty() {
        let with_accuracy =
            |label| Some(format!("{label} ({}%)", percent(row(label)?.scores.train_accuracy?)));
        text += &format!(
            " Not ranked, for getting too little of the training part right: {}. More epochs or units may change that.",
            listed(&verdict.unfitted.iter().filter_map(with_accuracy).collect_vec())
        );
    }
    text
}

fn points(difference: f64) -> String {
    if difference < 0.0005 { "under 0.1".to_owned() } else { percent(difference) }
}

fn test_of(lead: &Comparison) -> String {
    let bounds = lead.interval.map_or_default(|bounds| format!("unadjusted interval {}; ", interval(bounds)));
    format!("({bounds}Holm {})", p_clause(lead.p_holm))
}

/// `is_alone` says that the best can be told from all the others.
fn lead(lead: &Comparison, is_alone: bool) -> String {
    let next = &lead.second;
    if lead.difference == 0.0 {
        return format!(" There is no difference between it and {next}.");
    }
    let verdict = match lead.needs {
        Some(_) => String::new(),
        None if is_alone => format!(", a clear lead {}", test_of(lead)),
        None if lead.p_holm < ALPHA => format!(" {}", test_of(lead)),
        None => format!(", which may be chance {}", test_of(lead)),
    };
    format!(" That is {} points more than the next best, {next}{verdict}.", points(lead.difference))
}

fn advice(need: Need, study: &StudyInfo) -> String {
    let flag = if study.protocol.sampling == Sampling::Kfold { "--folds 10" } else { "--repeats 10" };
    let lack = match need {
        Need::Seeds => "One fit of a learner that uses its seed supports",
        Need::Repeats => "So few repeats support",
    };
    format!(
        " {lack} no verdict on the learners: that takes at least {LEAST_FITS} fits, on as many repeats, and {flag} is usual."
    )
}

fn against_simple_rule(lead: &Comparison) -> String {
    let (rule, points) = (&lead.second, points(lead.difference));
    match lead.needs {
        _ if lead.difference == 0.0 => format!(" It does not beat {rule}."),
        Some(_) => format!(" In this run it is {points} points above {rule}."),
        None if lead.p_holm < ALPHA => format!(" It beats {rule} by {points} points."),
        None => format!(
            " It does not clearly beat {rule}, which is {points} points behind (Holm {}).",
            p_clause(lead.p_holm)
        ),
    }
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
    let verdict = if p < ALPHA { "finds that the learners differ" } else { "cannot tell the learners apart" };
    let caveat =
        if ranking.studies.len() < 6 { "; with so few data sets it is only a rough guide" } else { "" };
    Some(format!(
        "Over {} data sets, the best mean rank, {:.2}, goes to {}. Friedman's test {verdict} (chi-squared {statistic:.2}, {}){caveat}.",
        ranking.studies.len(),
        best.first()?.mean_rank,
        best.iter().map(|learner| &learner.scores.label).join(" and "),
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
