//! Inputs as rows of attribute values.

mod column;

use anyhow::{Result, ensure};
use ndarray::{Array2, ArrayViewMut1};
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Feature, Filler, Input, Symbol};

use crate::Unsupported;
use crate::lists::Lists;
use crate::units::Vocabulary;
use column::Column;

/// The code of an unknown value.
pub(crate) const MISSING: u32 = u32::MAX;
/// One long sentence gives every example a cell for each of its positions.
const MOST_CELLS: usize = 200_000_000;

/// One filler of a role. Where a role holds several, they are counted from the last, its head.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Attribute {
    pub role: Symbol,
    pub from_last: u32,
}

impl std::fmt::Display for Attribute {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Attribute { role, from_last } = *self;
        if role.name().parse::<isize>().is_ok() {
            write!(formatter, "in({role})")
        } else {
            write!(formatter, "{role}")
        }?;
        if from_last == 0 { Ok(()) } else { write!(formatter, "[last-{from_last}]") }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Attributes {
    pub list: Vocabulary<Attribute>,
}

/// An input to classify.
#[derive(Default)]
pub(crate) struct Row {
    pub values: Vec<Filler>,
    pub features: std::sync::Arc<[Feature]>,
}

/// What the codes of a column stand for.
pub(crate) enum Values {
    /// Code 0 is the blank.
    Nominal(Vocabulary<Symbol>),
    /// The distinct numbers, ascending, so that codes are ranks.
    Numeric(Vec<f64>),
}

impl Values {
    pub fn len(&self) -> usize {
        match self {
            Self::Nominal(symbols) => symbols.len(),
            Self::Numeric(numbers) => numbers.len(),
        }
    }
}

/// The training inputs as small integers.
pub(crate) struct Table {
    /// Shape: attributes by examples.
    codes: Array2<u32>,
    pub values: Vec<Values>,
    pub has_missing: Vec<bool>,
    /// Features stay sparse, because a text has few of very many.
    pub features: Vocabulary<Feature>,
    pub features_of: Lists<u32>,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.codes.ncols()
    }

    #[inline]
    pub fn column(&self, attribute: usize) -> &[u32] {
        self.codes.row(attribute).to_slice().expect("rows are contiguous")
    }
}

/// Visits an input's fillers, each with its place among them and its attribute.
#[inline(always)]
fn each_filler(input: &Input, mut visit: impl FnMut(usize, Attribute, Filler)) {
    let mut place = 0;
    for of_role in input.bindings.chunk_by(|a, b| a.role() == b.role()) {
        for (from_last, binding) in (0..).zip(of_role.iter().rev()) {
            visit(place, Attribute { role: binding.role(), from_last }, binding.filler());
            place += 1;
        }
    }
}

fn check_size(inputs: &[Input]) -> Result<()> {
    let mut attributes = Vocabulary::default();
    inputs.iter().for_each(|input| each_filler(input, |_, attribute, _| _ = attributes.insert(attribute)));
    let (rows, width) = (inputs.len(), attributes.len());
    let refusal =
        || format!("{rows} examples by {width} attributes are over the limit of {MOST_CELLS} cells");
    ensure!(width * rows <= MOST_CELLS, Unsupported::error(refusal()));
    Ok(())
}

impl Attributes {
    /// Rows of one data set mostly list their roles alike, so `guess` saves a look-up.
    #[inline]
    fn find(&self, attribute: Attribute, guess: usize) -> Option<usize> {
        if self.list.get_index(guess) == Some(&attribute) {
            Some(guess)
        } else {
            self.list.get_index_of(&attribute)
        }
    }

    pub fn tabulate(inputs: &[Input]) -> Result<(Self, Table)> {
        let mut attributes = Self { list: Vocabulary::default() };
        let (rows, mut columns) = (inputs.len(), Vec::new());
        // Measuring the table takes a pass of its own, which only one that grows large needs.
        let mut is_checked = false;
        let (mut features, mut features_of) = (Vocabulary::default(), Lists::default());
        for (row, input) in inputs.iter().enumerate() {
            if !is_checked && (columns.len() + input.bindings.len()) * rows > MOST_CELLS / 4 {
                check_size(inputs)?;
                is_checked = true;
            }
            each_filler(input, |guess, attribute, filler| {
                let index = attributes.find(attribute, guess).unwrap_or_else(|| {
                    columns.push(Column::default());
                    attributes.list.insert_full(attribute).0
                });
                columns[index].set(row, rows, filler);
            });
            features_of.push(input.features.iter().map(|&feature| features.insert_full(feature).0 as u32));
        }

        let (mut codes, mut by_symbol) = (Array2::zeros((columns.len(), rows)), Vec::new());
        let code = |(column, codes): (Column, ArrayViewMut1<u32>)| {
            let codes = codes.into_slice().expect("rows are contiguous");
            (column.code(codes, &mut by_symbol), codes.contains(&MISSING))
        };
        let (values, has_missing) = columns.into_iter().zip(codes.rows_mut()).map(code).unzip();
        Ok((attributes, Table { codes, values, has_missing, features, features_of }))
    }

    pub fn read(&self, input: &Input, row: &mut Row) {
        row.values.clear();
        row.values.resize(self.list.len(), Filler::Symbol(Symbol::BLANK, 1.0));
        each_filler(input, |guess, attribute, filler| {
            if let Some(index) = self.find(attribute, guess) {
                row.values[index] = filler;
            }
        });
        row.features = input.features.clone();
    }
}
