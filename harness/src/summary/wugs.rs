//! How well each learner agrees with people on invented words.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::generator;
use wugbench_datasets::wugs::{Response, Wug, production_rates, ratings};

use super::group::Group;
use crate::cell::WugAnswers;
use crate::statistics::{
    CorrelationGap, correlation_gap, correlation_interval, holm, mean, pearson, spearman,
};

const HALVINGS: usize = 200;
/// The kind of an answer that is none of the study's candidates.
const UNLISTED: &str = "unlisted";
/// The condition of all items together.
pub const ALL: &str = "all";

/// One condition of one study, at its largest training size.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WugTest {
    pub study: String,
    pub condition: String,
    pub agreements: Vec<Agreement>,
    /// Where participants are known.
    pub ceilings: Vec<Ceiling>,
    /// For `people` and each learner, the share of productions of each kind of change.
    pub kinds: Vec<(String, BTreeMap<String, f64>)>,
    /// For the plots alone, since people's data may not be ours to share.
    #[serde(skip)]
    pub items: Vec<Judged>,
}

#[derive(Debug)]
pub struct Judged {
    pub name: String,
    pub is_regular: bool,
    pub rating: Option<f64>,
    pub production: Option<f64>,
    /// The mean score of each learner that gives scores.
    pub scores: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Measure {
    /// The model's scores against people's ratings.
    Rating,
    /// The model's scores against people's production rates.
    Production,
    /// The share of fits that give a form, as if they were participants, against people's rates.
    SeedsAsParticipants,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Agreement {
    pub label: String,
    pub measure: Measure,
    pub regular: bool,
    pub items: usize,
    pub pearson: Correlation,
    pub spearman: Correlation,
    /// Absent for the learner with the highest Pearson's r.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behind_best: Option<Gap>,
}

/// The best learner's Pearson's r minus another's, by a paired bootstrap over items.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub difference: f64,
    pub interval: [f64; 2],
    pub p: f64,
    /// Adjusted by Holm's method, for all comparisons with the best.
    pub p_holm: f64,
}

/// A correlation is absent where one side does not vary.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Correlation {
    /// Of the means over all fits.
    pub pooled: Option<f64>,
    /// Its 95% bootstrap interval over items.
    pub interval: Option<[f64; 2]>,
    pub by_seed: Vec<Option<f64>>,
}

/// The correlation between two random halves of the participants, stepped up to the whole group by
/// Spearman and Brown's formula.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ceiling {
    pub measure: Measure,
    pub regular: bool,
    pub reliability: f64,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Rating, Self::Production, Self::SeedsAsParticipants];

    fn of_people(self, wugs: &[Wug], is_chosen: impl Fn(&Response) -> bool) -> Vec<Option<f64>> {
        if self == Self::Rating { ratings(wugs, is_chosen) } else { production_rates(wugs, is_chosen) }
    }

    fn of_model(self, answers: &WugAnswers, item: usize) -> Option<f64> {
        match self {
            Self::SeedsAsParticipants => Some(f64::from(answers.produced.binary_search(&item).is_ok())),
            _ => answers.scores.get(item).copied(),
        }
    }
}

pub(super) fn tests(groups: &[Group], wugs: &[Wug]) -> Vec<WugTest> {
    let conditions = wugs.iter().map(|wug| wug.condition.as_str()).unique().sorted().collect_vec();
    // An item that is in two conditions would count twice in their union.
    let are_apart = wugs.iter().map(|wug| (&wug.input, &wug.form)).all_unique();
    let union = (are_apart && !wugs.is_empty()).then_some(None);
    let own = conditions.iter().filter(|_| conditions.len() > 1).map(Some);
    let test = |condition: Option<&&str>| {
        let items = wugs
            .iter()
            .positions(|wug| condition.is_none_or(|condition| wug.condition == **condition))
            .collect_vec();
        Some(Test { wugs, items }.summarise(
            groups.first()?.subject.study.clone(),
            condition.unwrap_or(&ALL),
            groups,
        ))
    };
    union.into_iter().chain(own).filter_map(test).collect()
}

/// Each learner comes with its value and people's for each item.
fn compare_with_best<'a>(learners: impl Iterator<Item = &'a mut (Agreement, Vec<(f64, f64)>)>) {
    let with_r = learners.filter_map(|learner| Some((learner.0.pearson.pooled?, learner)));
    let mut best_first = with_r.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, learner)| learner);
    let Some((_, best)) = best_first.next() else { return };
    let gaps = best_first.filter_map(|(agreement, own)| {
        let items = best.iter().zip(own).map(|(best, own)| ([best.0, own.0], best.1)).collect_vec();
        Some((agreement, correlation_gap(&items)?))
    });
    let gaps = gaps.collect_vec();
    let adjusted = holm(&gaps.iter().map(|(_, gap)| gap.p).collect_vec(), gaps.len());
    for ((agreement, CorrelationGap { difference, interval, p }), p_holm) in gaps.into_iter().zip(adjusted) {
        agreement.behind_best = Some(Gap { difference, interval, p, p_holm });
    }
}

struct Test<'a> {
    wugs: &'a [Wug],
    items: Vec<usize>,
}

impl Test<'_> {
    fn summarise(&self, study: String, condition: &str, groups: &[Group]) -> WugTest {
        let learners = groups.iter().map(|group| {
            (&group.subject.label, group.fits().filter_map(|fit| fit.wugs.as_ref()).collect_vec())
        });
        let learners = learners.filter(|(_, fits)| !fits.is_empty()).collect_vec();
        let people = Measure::ALL.map(|measure| measure.of_people(self.wugs, |_| true));
        let pooled = |measure: Measure, fits: &[&WugAnswers], item| {
            mean(fits.iter().filter_map(|fit| measure.of_model(fit, item)))
        };
        let subsets = || Measure::ALL.into_iter().cartesian_product([true, false]);

        let agreement =
            |((label, fits), (measure, regular)): (&(&String, Vec<&WugAnswers>), (Measure, bool))| {
                let pairs = |fits: &[&WugAnswers]| {
                    self.pairs(regular, |item| {
                        pooled(measure, fits, item).zip(people[measure as usize][item])
                    })
                };
                let all = Some(pairs(fits)).filter(|pairs| !pairs.is_empty())?;
                let correlation = |statistic: fn(&[(f64, f64)]) -> Option<f64>| Correlation {
                    pooled: statistic(&all),
                    interval: correlation_interval(&all, statistic),
                    by_seed: fits.chunks(1).map(|fit| statistic(&pairs(fit))).collect(),
                };
                let agreement = Agreement {
                    label: label.to_string(),
                    measure,
                    regular,
                    items: all.len(),
                    pearson: correlation(pearson),
                    spearman: correlation(spearman),
                    behind_best: None,
                };
                Some((agreement, all))
            };
        let mut agreements = learners.iter().cartesian_product(subsets()).filter_map(agreement).collect_vec();
        for subset in subsets() {
            compare_with_best(agreements.iter_mut().filter(|(one, _)| (one.measure, one.regular) == subset));
        }
        let judged = |&item: &usize| Judged {
            name: self.wugs[item].name.clone(),
            is_regular: self.wugs[item].is_regular,
            rating: people[Measure::Rating as usize][item],
            production: people[Measure::Production as usize][item],
            scores: learners
                .iter()
                .filter_map(|(label, fits)| Some((label.to_string(), pooled(Measure::Rating, fits, item)?)))
                .collect(),
        };
        let of_people = self
            .kinds(|item| people[Measure::Production as usize][item])
            .map(|shares| ("people".to_owned(), shares));
        let of_learners = learners.iter().filter_map(|(label, fits)| {
            Some((label.to_string(), self.kinds(|item| pooled(Measure::SeedsAsParticipants, fits, item))?))
        });
        WugTest {
            study,
            condition: condition.to_owned(),
            agreements: agreements.into_iter().map(|(agreement, _)| agreement).collect(),
            ceilings: subsets().filter_map(|(measure, regular)| self.ceiling(measure, regular)).collect(),
            kinds: of_people.into_iter().chain(of_learners).collect(),
            items: self.items.iter().map(judged).collect(),
        }
    }

    fn pairs(&self, regular: bool, pair: impl Fn(usize) -> Option<(f64, f64)>) -> Vec<(f64, f64)> {
        self.items
            .iter()
            .copied()
            .filter(|&item| self.wugs[item].is_regular == regular)
            .filter_map(pair)
            .collect()
    }

    fn ceiling(&self, measure: Measure, regular: bool) -> Option<Ceiling> {
        let responses = self.items.iter().flat_map(|&item| &self.wugs[item].responses);
        let mut participants = responses.filter_map(|response| response.participant).unique().collect_vec();
        let mut random = generator("halves", &[]);
        let halving = |_| {
            participants.shuffle(&mut random);
            let half: rustc_hash::FxHashSet<_> =
                participants[..participants.len() / 2].iter().map(|&one| Some(one)).collect();
            let [first, second] = [true, false].map(|side| {
                measure.of_people(self.wugs, |response| half.contains(&response.participant) == side)
            });
            pearson(&self.pairs(regular, |item| first[item].zip(second[item])))
        };
        let between_halves = mean((0..HALVINGS).filter_map(halving))?.max(0.0);
        Some(Ceiling { measure, regular, reliability: 2.0 * between_halves / (1.0 + between_halves) })
    }

    /// Each kind's mean rate over the stems that have rates.
    fn kinds(&self, rate: impl Fn(usize) -> Option<f64>) -> Option<BTreeMap<String, f64>> {
        let rated = self.items.iter().filter_map(|&item| Some((&self.wugs[item], rate(item)?))).collect_vec();
        let stems = rated.iter().map(|(wug, _)| (&wug.input, &wug.condition)).unique().count() as f64;
        let mut shares = BTreeMap::new();
        rated
            .iter()
            .for_each(|(wug, rate)| *shares.entry(wug.kind().to_owned()).or_default() += rate / stems);
        shares.insert(UNLISTED.to_owned(), (1.0 - shares.values().sum::<f64>()).max(0.0));
        (stems > 0.0).then_some(shares)
    }
}
