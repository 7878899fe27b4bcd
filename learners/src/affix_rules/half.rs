//! The rules for one half of the edit: how often each edit occurs under each condition.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::Symbol;
use wugbench_datasets::edit::{self, Edit};

use super::contexts::{CHAINS, Chain};
use super::{Case, Query};
use crate::units::Vocabulary;

/// The context that every lemma has.
pub(super) const ANY_LEMMA: u64 = 0;
/// The training pairs on which the weighing is chosen, each predicted without itself.
const MOST_TRIALS: usize = 1000;
/// The log likelihood that another weighing must gain, so that chance in a small set does not pick it.
const LEAST_GAIN: f64 = 1.5;

/// How the conditions' counts are combined.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weighing {
    pub chain: Chain,
    /// How many examples a condition needs before it outweighs the more general one.
    caution: f64,
    /// What an example with a similar set of tags counts for.
    sharing: f64,
    /// The say of the lemma's other end.
    other_end: f64,
    /// How much of one example each edit loses, so that an edit seen only once spreads less.
    doubt: f64,
}

/// What one condition has seen of the candidates: each one's count with the same and with similar tags.
type Level = Vec<(usize, [f64; 2])>;

struct Evidence {
    /// The edits that fit the lemma.
    candidates: Vec<u32>,
    /// How many training pairs have each of them, under any tags.
    totals: Vec<f64>,
    root: Level,
    /// For each of [`CHAINS`].
    chains: [Vec<Level>; 3],
}

pub(super) struct Half {
    pub edits: Vocabulary<Edit>,
    /// The edit of each case.
    pub of_case: Vec<u32>,
    /// The cases of each edit.
    totals: Vec<u32>,
    /// By set of tags and context.
    counts: FxHashMap<(u32, u64), Vec<(u32, u32)>>,
    pub weighing: Weighing,
}

impl Half {
    pub fn count(cases: &[Case], edits_of_cases: Vec<Edit>) -> Self {
        let mut edits = Vocabulary::default();
        let of_case = edits_of_cases.into_iter().map(|edit| edits.insert_full(edit).0 as u32).collect_vec();
        let mut counts: FxHashMap<_, Vec<(u32, u32)>> = FxHashMap::default();
        for (case, &edit) in cases.iter().zip(&of_case) {
            // One edit for all needs no conditions.
            for &context in case.contexts.iter().flatten().filter(|_| edits.len() > 1).chain([&ANY_LEMMA]) {
                let seen = counts.entry((case.tagset, context)).or_default();
                match seen.iter_mut().find(|(other, _)| *other == edit) {
                    Some((_, count)) => *count += 1,
                    None => seen.push((edit, 1)),
                }
            }
        }
        let mut totals = vec![0; edits.len()];
        of_case.iter().for_each(|&edit| totals[edit as usize] += 1);
        Self {
            edits,
            of_case,
            totals,
            counts,
            weighing: Weighing {
                chain: Chain::Ending,
                caution: 1.0,
                sharing: 0.1,
                other_end: 0.0,
                doubt: 0.9,
            },
        }
    }

    pub fn seen(&self, tagset: u32, context: u64) -> &[(u32, u32)] {
        self.counts.get(&(tagset, context)).map_or(&[], Vec::as_slice)
    }

    pub fn fits(&self, edit: u32, lemma: &[Symbol]) -> bool {
        self.edits[edit as usize].iter().all(|change| change.site(lemma).is_some())
    }

    /// `left_out` is an edit of which one example, the query's own, is not to count.
    fn evidence(&self, query: &Query, left_out: Option<u32>) -> Evidence {
        let mut places: FxHashMap<u32, Option<usize>> = FxHashMap::default();
        let mut candidates = Vec::new();
        let mut level = |context| {
            let mut level = Level::new();
            let own = query.tagset.map(|tagset| (tagset, 0, 1.0));
            for (tagset, side, weight) in
                own.into_iter().chain(query.similar.iter().map(|&(tagset, weight)| (tagset, 1, weight)))
            {
                for &(edit, count) in self.seen(tagset, context) {
                    let count = count - u32::from(side == 0 && left_out == Some(edit));
                    let admit = || {
                        self.fits(edit, query.lemma)
                            .then(|| candidates.push(edit))
                            .map(|()| candidates.len() - 1)
                    };
                    if let Some(place) =
                        (count > 0).then(|| *places.entry(edit).or_insert_with(admit)).flatten()
                    {
                        level.push((
                            place,
                            std::array::from_fn(
                                |index| if index == side { weight * f64::from(count) } else { 0.0 },
                            ),
                        ));
                    }
                }
            }
            level
        };
        let root = level(ANY_LEMMA);
        let chains = query.contexts.each_ref().map(|chain| {
            chain.iter().map(|&context| level(context)).take_while(|level| !level.is_empty()).collect()
        });
        let total = |&edit: &u32| f64::from(self.totals[edit as usize] - u32::from(left_out == Some(edit)));
        Evidence { totals: candidates.iter().map(total).collect(), candidates, root, chains }
    }

    /// Each edit that fits the query, with its probability.
    pub fn beliefs(&self, query: &Query) -> Vec<(&Edit, f64)> {
        let evidence = self.evidence(query, None);
        evidence
            .candidates
            .iter()
            .map(|&edit| &self.edits[edit as usize])
            .zip(evidence.beliefs(self.weighing))
            .collect()
    }

    /// Chooses the weighing under which training pairs are best predicted from the others.
    pub fn tune<'a>(&mut self, cases: usize, query: impl Fn(usize) -> Query<'a>) {
        let trial = |case: usize| {
            let query = query(case);
            let (evidence, result) = (self.evidence(&query, Some(self.of_case[case])), |edit: u32| {
                edit::apply(&self.edits[edit as usize], query.lemma)
            });
            let wanted = result(self.of_case[case]);
            let right = evidence.candidates.iter().positions(|&edit| result(edit) == wanted).collect_vec();
            (!right.is_empty() && right.len() < evidence.candidates.len()).then_some((evidence, right))
        };
        let trials = (0..cases).step_by(cases.div_ceil(MOST_TRIALS)).filter_map(trial).collect_vec();
        // The floor keeps a few true exceptions from deciding.
        let merit = |weighing: Weighing| -> f64 {
            let merit = |(evidence, right): &(Evidence, Vec<usize>)| {
                let beliefs = evidence.beliefs(weighing);
                (0.1 + right.iter().map(|&place| beliefs[place]).sum::<f64>()).ln()
            };
            trials.iter().map(merit).sum()
        };
        let mut best = (merit(self.weighing), self.weighing);
        for aspect in [0, 1, 2, 3, 4, 0, 1] {
            let now = best.1;
            let others = match aspect {
                0 => CHAINS.map(|chain| Weighing { chain, ..now }).to_vec(),
                1 => [0.25, 0.5, 1.0, 2.0, 4.0].map(|caution| Weighing { caution, ..now }).to_vec(),
                2 => [0.001, 0.02, 0.1, 0.5, 2.0].map(|sharing| Weighing { sharing, ..now }).to_vec(),
                3 => [0.0, 0.5, 0.9].map(|doubt| Weighing { doubt, ..now }).to_vec(),
                _ => [0.0, 0.3, 0.7].map(|other_end| Weighing { other_end, ..now }).to_vec(),
            };

            best = others
                .into_iter()
                .map(|other| (merit(other), other))
                .fold(best, |best, other| if other.0 > best.0 + LEAST_GAIN { other } else { best });
        }
        self.weighing = best.1;
    }
}

impl Evidence {
    /// Each condition's shares, smoothed towards those of the more general one by Witten and Bell's method.
    fn beliefs(&self, weighing: Weighing) -> Vec<f64> {
        let count = |&(place, [own, similar]): &(usize, [f64; 2])| {
            (own + weighing.sharing * similar) * (1.0 - weighing.doubt / self.totals[place])
        };
        let refine = |mut beliefs: Vec<f64>, level: &Level, caution: f64| {
            let (total, kinds) = level
                .iter()
                .fold((0.0, 0.0), |(total, kinds), seen| (total + count(seen), kinds + count(seen).min(1.0)));
            let reserve = caution * f64::max(kinds, 1.0);
            beliefs.iter_mut().for_each(|belief| *belief *= reserve / (total + reserve));
            level.iter().for_each(|seen| beliefs[seen.0] += count(seen) / (total + reserve));
            beliefs
        };
        let root = refine(vec![0.0; self.candidates.len()], &self.root, 0.0);
        let along = |chain: Chain| {
            self.chains[chain as usize]
                .iter()
                .fold(root.clone(), |beliefs, level| refine(beliefs, level, weighing.caution))
        };
        let mut beliefs = along(weighing.chain);
        if weighing.other_end > 0.0 {
            let other =
                along(if weighing.chain == Chain::Beginning { Chain::Ending } else { Chain::Beginning });
            beliefs
                .iter_mut()
                .zip(other.iter().zip(&root))
                .for_each(|(belief, (other, root))| *belief *= (other / root).powf(weighing.other_end));
            let total: f64 = beliefs.iter().sum();
            beliefs.iter_mut().for_each(|belief| *belief /= total);
        }
        beliefs
    }
}
