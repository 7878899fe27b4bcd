//! Inputs as rows of attribute values.

use itertools::Itertools;
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Feature, Filler, Input, Symbol};

use crate::units::{Lists, Vocabulary};

/// The code of an unknown value.
pub(super) const MISSING: u32 = u32::MAX;

/// One filler of a role. Where a role holds several, they are counted from the last, its head.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Attribute {
    pub role: Symbol,
    pub from_last: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Attributes {
    pub list: Vocabulary<Attribute>,
}

/// An input to classify.
#[derive(Default)]
pub(super) struct Row {
    pub values: Vec<Filler>,
    pub features: std::sync::Arc<[Feature]>,
}

/// What the codes of a column stand for.
pub(super) enum Values {
    /// Code 0 is the blank.
    Nominal(Vocabulary<Symbol>),
    /// The distinct numbers, ascending, so that codes are ranks.
    Numeric(Vec<f64>),
}

/// The training inputs as small integers.
pub(super) struct Table {
    /// Shape: attributes by examples.
    codes: Array2<u32>,
    pub values: Vec<Values>,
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

fn fillers(input: &Input) -> impl Iterator<Item = (Attribute, Filler)> {
    input.bindings.chunk_by(|a, b| a.role() == b.role()).flat_map(|role| {
        let attribute = |from_last| Attribute { role: role[0].role(), from_last };
        (0..).zip(role.iter().rev()).map(move |(from_last, binding)| (attribute(from_last), binding.filler()))
    })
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

    pub fn tabulate(inputs: &[Input]) -> (Self, Table) {
        let mut attributes = Self { list: Vocabulary::default() };
        let mut is_numeric = Vec::new();
        for (guess, (attribute, filler)) in inputs.iter().flat_map(|input| fillers(input).enumerate()) {
            let index = attributes.find(attribute, guess).unwrap_or_else(|| {
                is_numeric.push(false);
                attributes.list.insert_full(attribute).0
            });
            is_numeric[index] |= matches!(filler, Filler::Number(_));
        }

        let mut codes = Array2::zeros((is_numeric.len(), inputs.len()));
        let mut symbols = vec![Vocabulary::from_iter([Symbol::BLANK]); is_numeric.len()];
        let mut numbers: Vec<Vec<f64>> = is_numeric
            .iter()
            .map(|&numeric| vec![f64::NAN; if numeric { inputs.len() } else { 0 }])
            .collect();
        let (mut features, mut features_of) = (Vocabulary::default(), Lists::default());
        for (row, input) in inputs.iter().enumerate() {
            for (guess, (attribute, filler)) in fillers(input).enumerate() {
                let Some(index) = attributes.find(attribute, guess) else { continue };
                match filler {
                    Filler::Symbol(symbol, _) => {
                        codes[(index, row)] = symbols[index].insert_full(symbol).0 as u32
                    }
                    Filler::Number(number) => numbers[index][row] = number,
                    Filler::Missing => codes[(index, row)] = MISSING,
                }
            }
            features_of.push(input.features.iter().map(|&feature| features.insert_full(feature).0 as u32));
        }

        let columns = symbols.into_iter().zip(numbers).zip(codes.rows_mut());
        let values = columns
            .map(|((symbols, numbers), mut codes)| {
                if numbers.is_empty() {
                    return Values::Nominal(symbols);
                }
                codes.fill(MISSING);
                let mut known = (0u32..).zip(numbers).filter(|(_, number)| !number.is_nan()).collect_vec();
                known.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
                let mut distinct = Vec::new();
                for (row, number) in known {
                    if distinct.last() != Some(&number) {
                        distinct.push(number);
                    }
                    codes[row as usize] = distinct.len() as u32 - 1;
                }
                Values::Numeric(distinct)
            })
            .collect();
        (attributes, Table { codes, values, features, features_of })
    }

    pub fn read(&self, input: &Input, row: &mut Row) {
        row.values.clear();
        row.values.resize(self.list.len(), Filler::Symbol(Symbol::BLANK, 1.0));
        for (guess, (attribute, filler)) in fillers(input).enumerate() {
            if let Some(index) = self.find(attribute, guess) {
                row.values[index] = filler;
            }
        }
        row.features = input.features.clone();
    }
}
