//! The tables and the findings of a wug test.

use itertools::Itertools;

use super::numbers::{NONE, or_none, p_value, percent};
use super::tables::{Table, line};
use crate::statistics::ALPHA;
use crate::summary::{Agreement, Correlation, Measure, WugTest};

fn two_places(value: f64) -> String {
    format!("{value:.2}").replace("-0.00", "0.00")
}

fn with_interval(correlation: &Correlation) -> Option<String> {
    let interval = correlation.interval.map(|ends| format!(" ({})", ends.map(two_places).join(" to ")));
    Some(two_places(correlation.pooled?) + &interval.unwrap_or_default())
}

fn over_seeds(correlation: &Correlation) -> Option<String> {
    let (least, most) = correlation.by_seed.iter().flatten().copied().minmax().into_option()?;
    Some([least, most].map(two_places).into_iter().dedup().join(" to "))
}

impl WugTest {
    pub(super) fn agreement(&self, label: &str, measure: Measure, regular: bool) -> Option<&Agreement> {
        self.agreements
            .iter()
            .find(|one| (one.label.as_str(), one.measure, one.regular) == (label, measure, regular))
    }

    /// Ratings, if the study has any.
    pub(super) fn main_measure(&self) -> Measure {
        self.agreements
            .iter()
            .map(|one| one.measure)
            .min_by_key(|&measure| measure as usize)
            .unwrap_or(Measure::Rating)
    }

    pub(super) fn labels(&self, measure: Measure) -> impl Iterator<Item = &String> {
        self.agreements.iter().filter(move |one| one.measure == measure).map(|one| &one.label).unique()
    }
}

pub fn describe(measure: Measure) -> &'static str {
    match measure {
        Measure::Rating => "scores against people's ratings",
        Measure::Production => "scores against people's production rates",
        Measure::SeedsAsParticipants => {
            "the share of seeds that give a form, against people's production rates"
        }
    }
}

pub fn correlations(test: &WugTest, measure: Measure) -> Table {
    let cells = |label: &String| {
        let of_class = |regular| {
            let one = test.agreement(label, measure, regular);
            let parts = [
                one.and_then(|one| with_interval(&one.pearson)),
                one.and_then(|one| over_seeds(&one.pearson)),
                one.and_then(|one| Some(p_value(one.behind_best.as_ref()?.p_holm))),
                one.and_then(|one| with_interval(&one.spearman)),
            ];
            parts.map(|part| or_none(part, |text| text))
        };
        line(label, [true, false].into_iter().flat_map(of_class))
    };
    let ceiling = |regular| {
        let own =
            test.ceilings.iter().find(|ceiling| (ceiling.measure, ceiling.regular) == (measure, regular));
        [
            or_none(own, |ceiling| two_places(ceiling.reliability)),
            NONE.to_owned(),
            NONE.to_owned(),
            NONE.to_owned(),
        ]
    };
    let ceiling = test
        .ceilings
        .iter()
        .any(|one| one.measure == measure)
        .then(|| line("split-half ceiling", [true, false].into_iter().flat_map(ceiling)));
    let count = |regular| {
        test.agreements
            .iter()
            .find(|one| (one.measure, one.regular) == (measure, regular))
            .map_or_default(|one| one.items)
    };
    let caption = format!(
        "{}: {}, on {} regular and {} irregular forms. Seeds are pooled; intervals are 95%, over items. Each p is for the gap to the highest Pearson's r, after Holm's correction.",
        test.condition,
        describe(measure),
        count(true),
        count(false)
    );
    let header = [
        "learner",
        "regular: Pearson",
        "by seed",
        "p",
        "Spearman",
        "irregular: Pearson",
        "by seed",
        "p",
        "Spearman",
    ];
    Table::new(caption, header, test.labels(measure).map(cells).chain(ceiling))
}

pub fn kinds(test: &WugTest) -> Table {
    let kinds = test.kinds.iter().flat_map(|(_, shares)| shares.keys()).unique().sorted().collect_vec();
    let lines = test.kinds.iter().map(|(who, shares)| {
        line(who, kinds.iter().map(|&kind| or_none(shares.get(kind).copied(), percent)))
    });
    let caption = format!("{}: each kind of change's share (%) of the forms produced.", test.condition);
    Table::new(caption, line("who", kinds.iter().copied().cloned()), lines)
}

pub fn finding(test: &WugTest) -> Option<String> {
    let measure = test.main_measure();
    let of_class = |(regular, name): (bool, &str)| {
        let own = test.agreements.iter().filter(|one| (one.measure, one.regular) == (measure, regular));
        let ranked = own
            .filter_map(|one| Some((one, one.pearson.pooled?)))
            .sorted_by(|a, b| b.1.total_cmp(&a.1))
            .collect_vec();
        let ((best, _), others) = ranked.split_first()?;
        let close = others
            .iter()
            .filter(|(one, _)| one.behind_best.as_ref().is_none_or(|gap| gap.p_holm >= ALPHA))
            .map(|(one, _)| &one.label)
            .join(", ");
        let rivals = if close.is_empty() {
            close
        } else {
            format!(", which a paired bootstrap cannot tell from {close}")
        };
        Some(format!("on {name} forms {}, with r = {}{rivals}", best.label, with_interval(&best.pearson)?))
    };
    let best = [(true, "regular"), (false, "irregular")].into_iter().filter_map(of_class).join("; ");
    (!best.is_empty()).then(|| {
        format!(
            "On {} ({}), by {}, the learner most like people is {best}.",
            test.study,
            test.condition,
            describe(measure)
        )
    })
}
