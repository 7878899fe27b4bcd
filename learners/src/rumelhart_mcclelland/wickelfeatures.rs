//! Words as sets of Wickelfeatures, and the way back from features to a word.
//!
//! A phoneme has one value on each of four dimensions. A Wickelfeature is a feature of a phoneme
//! together with one of each neighbour, both on the same dimension.

use std::sync::LazyLock;

use itertools::{Itertools, iproduct};
use wugbench_datasets::{Answer, Symbol};

use crate::neural::keep_best;

pub(super) const UNITS: usize = 460;
/// The units that lie inside a word, and those at each of its edges.
const INNER_UNITS: usize = 260;
const EDGE_UNITS: usize = 100;
/// Type, subtype, place, and voicing or length: the features of each, among the ten.
const DIMENSIONS: [std::ops::Range<usize>; 4] = [0..3, 3..5, 5..8, 8..10];
/// By type, subtype and place: the voiced or long phonemes, and the voiceless or short ones.
const TABLE: [[[[&str; 2]; 3]; 2]; 3] = [
    [[["b", "p"], ["d", "t"], ["g", "k"]], [["m", ""], ["n", ""], ["N", ""]]],
    [[["vD", "fT"], ["z", "s"], ["JZ", "SC"]], [["lw", ""], ["r", ""], ["j", "h"]]],
    [[["i", "I"], ["o", "6"], ["u", "U"]], [["e", "E"], ["3", "&a"], ["1", "O"]]],
];
/// The phonemes that the table lacks, and what they are written as.
const COMPOUNDS: [(&str, [&str; 2]); 2] = [("R", ["6", "r"]), ("2", ["O", "i"])];
/// What a phoneme costs a candidate, so that a repetition that adds no feature is not free.
const PHONEME_COST: f64 = 0.5;
const EXTRA_PHONEMES: usize = 3;

/// The phonemes that the features cannot tell apart.
struct Cell {
    phonemes: &'static str,
    features: [usize; 4],
}

static CELLS: LazyLock<Vec<Cell>> = LazyLock::new(|| {
    let cell = |(kind, subtype, place, voice): (usize, usize, usize, usize)| Cell {
        phonemes: TABLE[kind][subtype][place][voice],
        features: [kind, 3 + subtype, 5 + place, 8 + voice],
    };
    iproduct!(0..3, 0..2, 0..3, 0..2).map(cell).filter(|cell| !cell.phonemes.is_empty()).collect()
});

fn inner_unit(dimension: usize, left: usize, centre: usize, right: usize) -> usize {
    let earlier: usize = DIMENSIONS[..dimension].iter().map(|features| features.len().pow(2)).sum();
    let features = &DIMENSIONS[dimension];
    10 * (earlier + (left - features.start) * features.len() + (right - features.start)) + centre
}

fn edge_unit(is_end: bool, centre: usize, neighbour: usize) -> usize {
    INNER_UNITS + usize::from(is_end) * EDGE_UNITS + 10 * neighbour + centre
}

/// The 16 units of a cell between two others; `None` is the word's edge. A word of one phoneme
/// stands in for its own neighbour.
fn triple(left: Option<usize>, centre: usize, right: Option<usize>) -> [u16; 16] {
    let features = |cell: usize| CELLS[cell].features;
    std::array::from_fn(|index| {
        let (own, dimension) = (features(centre)[index % 4], index / 4);
        (match (left, right) {
            (Some(left), Some(right)) => {
                inner_unit(dimension, features(left)[dimension], own, features(right)[dimension])
            }
            (None, neighbour) => edge_unit(false, own, features(neighbour.unwrap_or(centre))[dimension]),
            (Some(neighbour), None) => edge_unit(true, own, features(neighbour)[dimension]),
        }) as u16
    })
}

/// [`triple`] for every left neighbour, centre and right neighbour, with the edge last.
static TRIPLES: LazyLock<Vec<[u16; 16]>> = LazyLock::new(|| {
    let sides = || (0..CELLS.len()).map(Some).chain([None]);
    iproduct!(sides(), 0..CELLS.len(), sides())
        .map(|(left, centre, right)| triple(left, centre, right))
        .collect()
});

/// The cells of a word, with the phoneme that stands in each.
fn cells(word: &[Symbol]) -> Vec<(usize, &'static str)> {
    let spell = |phoneme: &Symbol| {
        COMPOUNDS
            .iter()
            .find(|(compound, _)| *compound == phoneme.name())
            .map_or(vec![phoneme.name()], |(_, parts)| parts.to_vec())
    };
    word.iter()
        .flat_map(spell)
        .filter_map(|phoneme| Some((CELLS.iter().position(|cell| cell.phonemes.contains(phoneme))?, phoneme)))
        .collect()
}

/// The active units of a word, ascending.
pub(super) fn encode(word: &[Symbol]) -> Vec<usize> {
    let padded = [None].into_iter().chain(cells(word).into_iter().map(|(cell, _)| Some(cell))).chain([None]);
    let triples =
        padded.tuple_windows().filter_map(|(left, centre, right)| Some(triple(left, centre?, right)));
    triples.flatten().map(usize::from).sorted().dedup().collect()
}

/// The units that differ from a unit in one neighbour's feature.
pub(super) fn similar(unit: usize) -> Vec<usize> {
    let centre = unit % 10;
    let mut similar = Vec::new();
    for (dimension, features) in DIMENSIONS.iter().enumerate() {
        for (a, b, other) in iproduct!(features.clone(), features.clone(), features.clone()) {
            if inner_unit(dimension, a, centre, b) == unit {
                similar.extend([
                    inner_unit(dimension, other, centre, b),
                    inner_unit(dimension, a, centre, other),
                ]);
            }
            similar.extend(
                [false, true]
                    .into_iter()
                    .filter(|&end| edge_unit(end, centre, a) == unit)
                    .map(|end| edge_unit(end, centre, other)),
            );
        }
    }
    similar.into_iter().filter(|&other| other != unit).sorted().dedup().collect()
}

#[derive(Clone)]
struct Prefix {
    cells: Vec<usize>,
    is_on: [bool; UNITS],
}

impl Prefix {
    /// The units of its last cell, once `next` is known to follow.
    fn closing(&self, next: Option<usize>) -> &'static [u16; 16] {
        let (edge, length) = (CELLS.len(), self.cells.len());
        let left = if length > 1 { self.cells[length - 2] } else { edge };
        &TRIPLES[(left * edge + self.cells[length - 1]) * (edge + 1) + next.unwrap_or(edge)]
    }
}

/// The `count` words whose units are likeliest, given each unit's log odds, by beam search. The
/// stem bounds a word's length. Of a cell's phonemes, the stem's is meant, or else the first in `usual`.
pub(super) fn decode(
    log_odds: &[f32],
    stem: &[Symbol],
    usual: &[Symbol],
    beam: usize,
    count: usize,
) -> Vec<Answer> {
    let in_stem = cells(stem);
    let gain = |prefix: &Prefix, next| {
        let new =
            prefix.closing(next).iter().map(|&unit| usize::from(unit)).filter(|&unit| !prefix.is_on[unit]);
        f64::from(new.map(|unit| log_odds[unit]).sum::<f32>()) - PHONEME_COST
    };
    let mut open =
        (0..CELLS.len()).map(|cell| (Prefix { cells: vec![cell], is_on: [false; UNITS] }, 0.0)).collect_vec();
    let mut words = Vec::new();
    for _ in 0..in_stem.len() + EXTRA_PHONEMES {
        let mut best = Vec::new();
        for (prefix, score) in &open {
            keep_best(&mut words, count, prefix.cells.clone(), score + gain(prefix, None));
            (0..CELLS.len()).for_each(|next| {
                keep_best(&mut best, beam, (prefix, next), score + gain(prefix, Some(next)))
            });
        }
        let extend = |((prefix, next), score): ((&Prefix, usize), f64)| {
            let mut longer = prefix.clone();
            prefix.closing(Some(next)).iter().for_each(|&unit| longer.is_on[usize::from(unit)] = true);
            longer.cells.push(next);
            (longer, score)
        };
        open = best.into_iter().map(extend).collect();
    }

    let spell = |(word, _): (Vec<usize>, f64)| {
        let phoneme = |(place, cell): (usize, usize)| {
            let nearest = in_stem
                .iter()
                .enumerate()
                .filter(|(_, other)| other.0 == cell)
                .min_by_key(|(other, _)| other.abs_diff(place));
            let usual = || {
                usual.iter().map(|phoneme| phoneme.name()).find(|name| CELLS[cell].phonemes.contains(name))
            };
            nearest.map(|(_, other)| other.1).or_else(usual).unwrap_or(&CELLS[cell].phonemes[..1])
        };
        let mut spelt: String = word.into_iter().enumerate().map(phoneme).collect();
        for (compound, parts) in
            COMPOUNDS.iter().filter(|(compound, _)| stem.contains(&Symbol::new(compound)))
        {
            spelt = spelt.replace(&parts.concat(), compound);
        }
        spelt.matches(|_| true).map(Symbol::new).collect()
    };
    words.into_iter().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(text: &str) -> Vec<Symbol> {
        text.matches(|_| true).map(Symbol::new).collect()
    }

    #[test]
    fn there_are_460_units_and_came_has_48() {
        assert_eq!(TRIPLES.iter().flatten().max(), Some(&(UNITS as u16 - 1)));
        assert_eq!(encode(&word("kem")).len(), 48);
    }

    #[test]
    fn a_clean_pattern_decodes_to_its_word() {
        for (stem, past) in [
            ("k6m", "kem"),
            ("wRk", "wRkt"),
            ("Ekspekt", "EkspektId"),
            ("J2n", "J2nd"),
            ("go", "o"),
            ("bi", "waz"),
        ] {
            let units = encode(&word(past));
            let log_odds =
                (0..UNITS).map(|unit| if units.contains(&unit) { 3.0 } else { -3.0 }).collect_vec();
            assert_eq!(decode(&log_odds, &word(stem), &word("aw"), 20, 1)[0].to_vec(), word(past));
        }
    }
}
