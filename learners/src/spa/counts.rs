//! Counts a node's cases for all its nominal attributes in one pass.
//!
//! Attribute by attribute, each count would wait for the last, since equal values follow each other.

use std::ops::Range;

use ndarray::Array2;

use super::entropy::{Contingency, Terms};
use super::splits::{Case, Runs};
use crate::attributes::{Table, Values};

/// The nominal attributes that have no missing value, with all their values numbered in one series.
pub(super) struct Rows {
    /// Shape: examples by such attributes.
    codes: Array2<u32>,
    /// For each attribute of the table that is here: its column, and the numbers of its values.
    places: Vec<Option<(usize, Range<usize>)>>,
    values: usize,
}

impl Rows {
    pub fn new(table: &Table) -> Self {
        let (mut columns, mut values) = (Vec::new(), 0);
        let place = |(attribute, own): (usize, &Values)| {
            (matches!(own, Values::Nominal(_)) && !table.has_missing[attribute]).then(|| {
                columns.push((table.column(attribute), values as u32));
                values += own.len();
                (columns.len() - 1, values - own.len()..values)
            })
        };
        let places = table.values.iter().enumerate().map(place).collect();
        let code = |(row, column): (usize, usize)| columns[column].0[row] + columns[column].1;
        Self { codes: Array2::from_shape_fn((table.rows(), columns.len()), code), places, values }
    }
}

pub(super) struct Counter<'a> {
    rows: &'a Rows,
    /// By value: within one class, and within the node. Both are zero between uses.
    in_class: Vec<u32>,
    in_node: Vec<u32>,
    /// Of the attributes that are being counted.
    columns: Vec<usize>,
    values: Vec<Range<usize>>,
}

impl<'a> Counter<'a> {
    pub fn new(rows: &'a Rows) -> Self {
        let (in_class, in_node) = (vec![0; rows.values], vec![0; rows.values]);
        Self { rows, in_class, in_node, columns: Vec::new(), values: Vec::new() }
    }

    pub fn covers(&self, attribute: usize) -> bool {
        self.rows.places[attribute].is_some()
    }

    /// Fills `tables` for those of the attributes that the rows cover, in order. No case may be a fraction.
    pub fn count(
        &mut self,
        f: &Terms,
        attributes: &[usize],
        runs: &Runs,
        m: usize,
        tables: &mut Vec<Contingency>,
    ) {
        let Self { rows, in_class, in_node, columns, values } = self;
        let places = || attributes.iter().filter_map(|&attribute| rows.places[attribute].as_ref());
        columns.splice(.., places().map(|place| place.0));
        values.splice(.., places().map(|place| place.1.clone()));
        let (known, classes) =
            runs.iter().fold((0.0, 0.0), |sums, run| (sums.0 + run.1, sums.1 + f.of(run.1)));
        tables.clear();
        tables.resize(columns.len(), Contingency { known, classes, ..Contingency::default() });
        let (codes, width) = (rows.codes.as_slice().expect("rows are contiguous"), rows.codes.ncols());
        let codes = |case: &Case| {
            let row = &codes[case.row as usize * width..][..width];
            columns.iter().map(move |&column| row[column] as usize)
        };
        // To collect the counts, it goes through the cases again or through all values, whichever are fewer.
        let all_values: usize = values.iter().map(Range::len).sum();
        let are_few = |cases: usize| 2 * cases * columns.len() < all_values;

        for (cases, _) in runs {
            // A class of one case adds nothing to the cells, since f(1) is 0.
            let counts = if cases.len() == 1 { &mut in_node[..] } else { &mut in_class[..] };
            cases.iter().for_each(|case| codes(case).for_each(|code| counts[code] += 1));
            if cases.len() > 1 && are_few(cases.len()) {
                for case in *cases {
                    for (table, code) in tables.iter_mut().zip(codes(case)) {
                        table.cells += f.whole[std::mem::take(&mut in_class[code]) as usize];
                        in_node[code] += 1;
                    }
                }
            } else if cases.len() > 1 {
                for (table, values) in tables.iter_mut().zip(&*values) {
                    let counts = &mut in_class[values.clone()];
                    table.cells += counts.iter().map(|&count| f.whole[count as usize]).sum::<f64>();
                    let totals = in_node[values.clone()].iter_mut();
                    totals.zip(counts).for_each(|(total, count)| *total += std::mem::take(count));
                }
            }
        }
        let mut collect = |table: &mut Contingency, code: usize| {
            let count = std::mem::take(&mut in_node[code]) as usize;
            table.branches += f.whole[count];
            table.large_enough += usize::from(count >= m);
        };
        if are_few(known as usize) {
            for case in runs.iter().flat_map(|run| run.0) {
                tables.iter_mut().zip(codes(case)).for_each(|(table, code)| collect(table, code));
            }
        } else {
            for (table, values) in tables.iter_mut().zip(&*values) {
                values.clone().for_each(|code| collect(table, code));
            }
        }
    }
}
