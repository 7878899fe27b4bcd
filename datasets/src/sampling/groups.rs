//! Rows that must stay on one side of a split.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Range;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::{Counts, SplitBy};
use crate::{Dataset, Error, Generator, Result, Symbol, unknown_name};

pub(super) struct Groups {
    /// The rows of each group stand together.
    rows: Vec<u32>,
    groups: Vec<Range<usize>>,
}

impl Groups {
    pub fn new(data: &Dataset, rows: &[u32], split_by: SplitBy) -> Result<Self> {
        let example = |row: u32| &data.examples()[row as usize];
        Ok(match split_by {
            SplitBy::Lemma => Self::by(rows, |row| example(row).group.ok_or(&example(row).input)),
            SplitBy::Form => Self::by(rows, |row| &example(row).input),
            SplitBy::Row => Self::by(rows, |row| row),
            SplitBy::Tagset if rows.iter().all(|&row| example(row).input.features.is_empty()) => {
                return Err(Error::Request("--split-by tagset needs data that has tags".to_owned()));
            }
            SplitBy::Tagset => Self::by(rows, |row| &example(row).input.features),
        })
    }

    fn by<K: Hash + Eq>(rows: &[u32], key: impl Fn(u32) -> K) -> Self {
        let mut numbers = FxHashMap::with_capacity_and_hasher(rows.len(), Default::default());
        let mut numbered = rows
            .iter()
            .map(|&row| {
                let next = numbers.len() as u32;
                (*numbers.entry(key(row)).or_insert(next), row)
            })
            .collect_vec();
        numbered.sort_unstable();
        let mut end = 0;
        let groups = numbered
            .chunk_by(|a, b| a.0 == b.0)
            .map(|group| {
                end += group.len();
                end - group.len()..end
            })
            .collect();
        Self { rows: numbered.into_iter().map(|(_, row)| row).collect(), groups }
    }

    pub fn len(&self) -> usize {
        self.groups.len()
    }

    pub fn shuffle(&mut self, random: &mut Generator) {
        self.groups.shuffle(random);
    }

    /// The order of drawing by frequency without replacement: each row waits for an exponential
    /// time whose rate is its frequency, and a group comes up with its first row.
    pub fn order_by_frequency(&mut self, data: &Dataset, random: &mut Generator) {
        let waits = data
            .examples()
            .iter()
            .map(|example| -(1.0 - random.random::<f64>()).ln() / example.frequency.max(1e-100))
            .collect_vec();
        let by_wait = |a: &u32, b: &u32| waits[*a as usize].total_cmp(&waits[*b as usize]);
        for group in &self.groups {
            self.rows[group.clone()].sort_by(by_wait);
        }
        self.groups.sort_by(|a, b| by_wait(&self.rows[a.start], &self.rows[b.start]));
    }

    /// Removes whole groups, in order, for as long as they bring the count nearer to `size`.
    pub fn take_about(&mut self, size: usize) -> Vec<u32> {
        let mut taken = Vec::new();
        let mut count = 0;
        for group in &self.groups {
            let overshoots = 2 * taken.len() + group.len() > 2 * size;
            let is_last = count + 1 == self.groups.len();
            if !taken.is_empty() && (overshoots || (is_last && taken.len() + group.len() > size)) {
                break;
            }
            taken.extend(&self.rows[group.clone()]);
            count += 1;
        }
        self.groups.drain(..count);
        taken
    }

    /// Removes the first groups that fit into `size` rows.
    pub fn take_up_to(&mut self, size: usize) -> Vec<u32> {
        let mut taken = Vec::new();
        self.groups.retain(|group| {
            let fits = taken.len() + group.len() <= size;
            if fits {
                taken.extend(&self.rows[group.clone()]);
            }
            !fits
        });
        taken
    }

    /// The same, but if they fall short, one more group gives the rest and its other rows go unused.
    pub fn take_exactly(&mut self, size: usize) -> Vec<u32> {
        let mut taken = self.take_up_to(size);
        if taken.len() < size && !self.groups.is_empty() {
            let group = self.groups.remove(0);
            taken.extend(&self.rows[group][..size - taken.len()]);
        }
        taken
    }

    /// Removes groups, in order, until they have given the wanted number of rows of each tag.
    pub fn take_counts(&mut self, data: &Dataset, counts: &Counts) -> Result<Vec<u32>> {
        let mut wanted: FxHashMap<Symbol, usize> =
            counts.iter().map(|(tag, &count)| (Symbol::new(tag), count)).collect();
        let mut taken = Vec::new();
        self.groups.retain(|group| {
            let before = taken.len();
            for &row in &self.rows[group.clone()] {
                if let Some(left @ 1..) =
                    data.examples()[row as usize].tags.first().and_then(|tag| wanted.get_mut(tag))
                {
                    *left -= 1;
                    taken.push(row);
                }
            }
            taken.len() == before
        });
        let Some((tag, count)) = counts.iter().find(|(tag, _)| wanted[&Symbol::new(tag)] > 0) else {
            return Ok(taken);
        };
        let tags = data
            .examples()
            .iter()
            .filter_map(|example| Some(example.tags.first()?.name()))
            .unique()
            .collect_vec();
        Err(match tags.contains(&tag.as_str()) {
            true => {
                Error::Request(format!("the data has too few examples of `{tag}` for {count} in this part"))
            }
            false => unknown_name("tag", tag, tags),
        })
    }

    pub fn into_rows(self) -> Vec<u32> {
        self.groups.into_iter().flat_map(|group| &self.rows[group]).copied().collect()
    }

    /// Deals the groups of each class, largest first, to the fold that has least of that class.
    pub fn stratified_folds(mut self, data: &Dataset, count: usize) -> Vec<Vec<u32>> {
        let class =
            |group: &Range<usize>| data.examples()[self.rows[group.start] as usize].tags.first().copied();
        self.groups.sort_by_cached_key(|group| (class(group), Reverse(group.len())));
        let mut folds = vec![Vec::new(); count];
        // Each fold's rows of the current class, its rows in all, and its number.
        let mut loads: BTreeSet<_> = (0..count).map(|fold| (0, 0, fold)).collect();
        for stratum in self.groups.chunk_by(|a, b| class(a) == class(b)) {
            for group in stratum {
                let (dealt, size, fold) = loads.pop_first().unwrap_or_default();
                folds[fold].extend(&self.rows[group.clone()]);
                loads.insert((dealt + group.len(), size + group.len(), fold));
            }
            let dealt_to = loads.split_off(&(1, 0, 0));
            loads.extend(dealt_to.into_iter().map(|(_, size, fold)| (0, size, fold)));
        }
        folds
    }
}
