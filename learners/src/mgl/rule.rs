//! A rule A > B / C _ D, and the confidence in it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use wugbench_datasets::{Schema, Symbol};

use crate::inflector::{Bundle, Segments};

/// What lies beyond a context's shared segments. The edge of a word is the blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Beyond {
    /// Nothing: the shared segments reach the edge.
    Nothing,
    /// This segment, and whether more may follow before the edge. No finished rule has it.
    Segment(Symbol, bool),
    /// A segment of this class, and whether more may follow. The empty class holds the edge too.
    Class(Bundle, bool),
}

impl Beyond {
    /// What a word has there, given the rest of it from the change outwards, with its edge.
    pub fn of(mut rest: impl Iterator<Item = Symbol>) -> Self {
        rest.next().map_or(Self::Nothing, |next| Self::Segment(next, rest.next() != Some(Symbol::BLANK)))
    }

    fn parts(self, segments: &Segments) -> (Bundle, bool) {
        match self {
            Self::Nothing => (0, true),
            Self::Segment(segment, is_open) => (segments.bundle(segment), is_open),
            Self::Class(class, is_open) => (class, is_open),
        }
    }

    /// The minimal generalisation.
    pub fn meet(self, other: Self, segments: &Segments) -> Self {
        let ((first, first_is_open), (second, second_is_open)) =
            (self.parts(segments), other.parts(segments));
        match (self, other) {
            (Self::Nothing, Self::Nothing) => self,
            (Self::Segment(a, _), Self::Segment(b, _)) if a == b => {
                Self::Segment(a, first_is_open || second_is_open)
            }
            _ => Self::Class(first & second, first_is_open || second_is_open),
        }
    }

    pub fn admits(self, narrower: Self, segments: &Segments) -> bool {
        let Self::Class(class, is_open) = self else { return narrower == Self::Nothing };
        let (bundle, needs_opening) = narrower.parts(segments);
        bundle & class == class && (is_open || !needs_opening)
    }
}

/// One side of a rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Context {
    /// From the change outwards.
    pub shared: Vec<Symbol>,
    pub beyond: Beyond,
}

impl Context {
    /// `rest` runs from the change outwards, and ends with the edge.
    pub fn matches(&self, mut rest: impl Iterator<Item = Symbol>, segments: &Segments) -> bool {
        self.shared.iter().all(|&segment| rest.next() == Some(segment))
            && self.beyond.admits(Beyond::of(rest), segments)
    }

    pub fn includes(&self, narrower: &Self, segments: &Segments) -> bool {
        let beyond = match narrower.shared.strip_prefix(&self.shared[..]) {
            None => return false,
            Some([]) => narrower.beyond,
            Some(rest) => Beyond::of(rest.iter().copied()),
        };
        self.beyond.admits(beyond, segments)
    }

    /// Its parts from the change outwards.
    pub fn show(&self, segments: &Segments, schema: &Schema) -> Vec<String> {
        let show = |&segment: &Symbol| {
            if segment == Symbol::BLANK { "#".to_owned() } else { schema.show(&[segment]) }
        };
        let beyond = match self.beyond {
            Beyond::Class(0, true) => vec!["X".to_owned()],
            Beyond::Class(class, is_open) => {
                let members = if class == 0 {
                    "any".to_owned()
                } else {
                    segments.members(class).map(|member| show(&member)).join(" ")
                };
                vec![format!("{{{members}}}"), if is_open { "X" } else { "#" }.to_owned()]
            }
            _ => Vec::new(),
        };
        self.shared.iter().map(show).chain(beyond).collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub change: usize,
    pub left: Context,
    pub right: Context,
    /// The places in training stems that it fits, and those where it gives the right form.
    pub scope: usize,
    pub hits: usize,
    pub confidence: f64,
}

/// One-sided confidence limits of a reliability, after Mikheev (1997).
pub(super) struct Limit {
    level: f64,
    /// Student's quantile for each scope, once it is needed.
    quantiles: std::cell::RefCell<Vec<Option<f64>>>,
}

impl Limit {
    /// A level below one half gives a lower limit.
    pub fn new(level: f64) -> Self {
        Self { level, quantiles: Default::default() }
    }

    /// `None` for a scope below 2.
    pub fn of(&self, hits: usize, scope: usize) -> Option<f64> {
        let mut quantiles = self.quantiles.borrow_mut();
        if quantiles.len() <= scope {
            quantiles.resize(scope + 1, None);
        }
        let n = scope as f64;
        if quantiles[scope].is_none() {
            quantiles[scope] = Some(StudentsT::new(0.0, 1.0, n - 1.0).ok()?.inverse_cdf(self.level));
        }
        let p = (hits as f64 + 0.5) / (n + 1.0);
        Some(p + quantiles[scope]? * (p * (1.0 - p) / n).sqrt())
    }
}

#[test]
fn confidence_matches_the_worked_examples() {
    let confidence =
        |level: f64, count| Limit::new(1.0 - level).of(count, count).map(|limit| (1000.0 * limit).round());
    assert_eq!(
        [confidence(0.55, 5), confidence(0.75, 5), confidence(0.55, 1000), confidence(0.55, 1)],
        [Some(900.0), Some(825.0), Some(999.0), None]
    );
}
