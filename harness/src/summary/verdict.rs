//! Who is best in one table: the learners that cannot be told from the best, with intervals that
//! allow for picking it by its test accuracy.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_learners::{Family, simple_rule};

use super::Interval;
use super::comparison::{Comparison, adjust, compare};
use super::evidence::{Evidence, Need};
use super::group::Group;
use crate::statistics::ALPHA;

/// The verdict on one study at one training size.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub study: String,
    pub step: usize,
    pub train_size: usize,
    pub best: Pick,
    /// What the run lacks for a verdict.
    pub needs: Option<Need>,
    /// Whether all test examples have one label, so that a constant answer would win.
    pub is_solved_by_a_constant: bool,
    /// The networks that are behind the best but have not fitted their training parts. They have no rank.
    pub unfitted: Vec<String>,
    /// The best against the next ranked learner, and against `simple-rule`. Here `p_holm` is adjusted
    /// for the comparisons with the best.
    pub against_next: Option<Comparison>,
    pub against_simple_rule: Option<Comparison>,
    /// The best of each family.
    pub families: Vec<Pick>,
    /// The best symbolic learner's accuracy minus the best network's, allowing for both picks.
    pub symbolic_lead: Option<Interval>,
}

/// The learner with the highest test accuracy among some.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pick {
    pub label: String,
    pub family: Family,
    pub accuracy: f64,
    /// It holds for all the tied learners at once, and so for whichever was picked.
    pub interval: Interval,
    /// The others that cannot be told from it. With it, they include the truly best 95% of the time.
    pub tied: Vec<String>,
}

/// Hsu's comparisons with the best, stepping down as Holm does.
struct Contest<'a> {
    best: &'a Group<'a>,
    /// The others, best first, each with the best's lead over it.
    others: Vec<(&'a Group<'a>, Comparison)>,
}

fn accuracy(group: &Group) -> f64 {
    group.accuracy().unwrap_or_default()
}

fn is_clear(lead: &Comparison) -> bool {
    lead.needs.is_none() && lead.p_holm < ALPHA
}

impl<'a> Contest<'a> {
    fn new(groups: impl Iterator<Item = &'a Group<'a>>) -> Option<Self> {
        let mut best_first = groups.sorted_by(|a, b| accuracy(b).total_cmp(&accuracy(a)));
        let best = best_first.next()?;
        let (others, mut leads): (Vec<_>, Vec<_>) =
            best_first.filter_map(|other| Some((other, compare(best, other)?))).unzip();
        adjust(&mut leads, others.len());
        Some(Self { best, others: others.into_iter().zip(leads).collect() })
    }

    /// The best, and those that cannot be told from it.
    fn leaders(&self) -> Vec<&'a Group<'a>> {
        let tied = self.others.iter().filter(|(_, lead)| !is_clear(lead)).map(|&(group, _)| group);
        [self.best].into_iter().chain(tied).collect()
    }

    fn pick(&self) -> Option<Pick> {
        let leaders = self.leaders();
        Some(Pick {
            label: self.best.subject.label.clone(),
            family: self.best.subject.family,
            accuracy: accuracy(self.best),
            interval: Evidence::new(&[self.best])?.accuracy_interval(ALPHA / leaders.len() as f64),
            tied: leaders[1..].iter().map(|group| group.subject.label.clone()).collect(),
        })
    }

    /// The interval of this side's truly best minus the other's. It is at least what our pick has over
    /// the strongest of their leaders, and at most what the strongest of ours has over their pick.
    fn lead_over(&self, other: &Self) -> Option<Interval> {
        let (ours, theirs) = (self.leaders(), other.leaders());
        let interval = |first, second, picked_from: usize| {
            let evidence = Evidence::new(&[first, second]).filter(|evidence| evidence.need.is_none())?;
            Some(evidence.difference_interval(ALPHA / picked_from as f64))
        };
        let mut lead = interval(self.best, other.best, 1)?;
        for &rival in &theirs {
            lead.low = lead.low.min(interval(self.best, rival, ours.len())?.low);
        }
        for &ally in &ours {
            lead.high = lead.high.max(interval(ally, other.best, theirs.len())?.high);
        }
        Some(lead)
    }
}

impl Verdict {
    /// `None` if no learner finished all its cells.
    pub(super) fn new(groups: &[Group]) -> Option<Self> {
        let mut contest = Contest::new(groups.iter().filter(|group| group.is_complete()))?;
        let best = contest.best;
        // A network that keeps up with the best needs no excuse.
        let is_unfitted = |(group, lead): &mut (&Group, Comparison)| {
            group.is_unfitted(accuracy(best))
                && lead.difference > 0.0
                && (lead.needs.is_some() || lead.p_holm < ALPHA)
        };
        let unfitted = contest
            .others
            .extract_if(.., is_unfitted)
            .map(|(group, _)| group.subject.label.clone())
            .collect_vec();

        let ranked = || [best].into_iter().chain(contest.others.iter().map(|&(group, _)| group));
        let of_family = |family| Contest::new(ranked().filter(|group| group.subject.family == family));
        let families =
            ranked().map(|group| group.subject.family).unique().sorted().filter_map(of_family).collect_vec();
        let side = |family| families.iter().find(|contest| contest.best.subject.family == family);
        let leads = || contest.others.iter().map(|(_, lead)| lead);
        let simple_rule = contest.others.iter().find(|(group, _)| group.subject.learner == simple_rule::NAME);
        Some(Self {
            study: best.subject.study.clone(),
            step: best.subject.step,
            train_size: best.subject.train_size,
            best: contest.pick()?,
            needs: leads().filter_map(|lead| lead.needs).max(),
            is_solved_by_a_constant: best.fits().flat_map(|fit| fit.scores.by_class.keys()).unique().count()
                == 1,
            unfitted,
            against_next: leads().next().cloned(),
            against_simple_rule: simple_rule.map(|(_, lead)| lead.clone()),
            symbolic_lead: side(Family::Symbolic)
                .zip(side(Family::Connectionist))
                .and_then(|(ours, theirs)| ours.lead_over(theirs)),
            families: families.iter().filter_map(Contest::pick).collect(),
        })
    }

    /// Whether this learner is the best, or cannot be told from it.
    pub fn has_among_best(&self, label: &str) -> bool {
        !self.is_solved_by_a_constant
            && (self.best.label == label || self.best.tied.iter().any(|tied| tied == label))
    }

    /// The best of a family.
    pub fn best_of(&self, family: Family) -> Option<&Pick> {
        self.families.iter().find(|pick| pick.family == family)
    }
}
