//! Codes one attribute's fillers as small integers.

use itertools::Itertools;
use wugbench_datasets::{Filler, Symbol};

use super::{MISSING, Values};
use crate::units::Vocabulary;

/// One attribute's fillers, before they are coded. Each list is empty until it is needed.
#[derive(Default)]
pub(super) struct Column {
    symbols: Vec<Symbol>,
    /// NaN where there is no number.
    numbers: Vec<f64>,
    missing_rows: Vec<u32>,
}

impl Column {
    #[inline]
    pub fn set(&mut self, row: usize, rows: usize, filler: Filler) {
        fn filled<T: Clone>(list: &mut Vec<T>, rows: usize, absent: T) -> &mut [T] {
            if list.is_empty() {
                *list = vec![absent; rows];
            }
            list
        }
        match filler {
            Filler::Symbol(symbol, _) => filled(&mut self.symbols, rows, Symbol::BLANK)[row] = symbol,
            Filler::Number(number) => filled(&mut self.numbers, rows, f64::NAN)[row] = number,
            Filler::Missing => self.missing_rows.push(row as u32),
        }
    }

    /// `codes` start as zeros. `by_symbol` is scratch space, which is zero between uses.
    pub fn code(self, codes: &mut [u32], by_symbol: &mut Vec<u32>) -> Values {
        if !self.numbers.is_empty() {
            return ranks(self.numbers, codes);
        }
        let mut distinct = Vocabulary::from_iter([Symbol::BLANK]);
        for (code, symbol) in codes.iter_mut().zip(self.symbols) {
            if by_symbol.len() <= symbol.index() {
                by_symbol.resize(symbol.index() + 1, 0);
            }
            let known = &mut by_symbol[symbol.index()];
            if *known == 0 && symbol != Symbol::BLANK {
                *known = distinct.insert_full(symbol).0 as u32;
            }
            *code = *known;
        }
        distinct.iter().skip(1).for_each(|symbol| by_symbol[symbol.index()] = 0);
        self.missing_rows.iter().for_each(|&row| codes[row as usize] = MISSING);
        Values::Nominal(distinct)
    }
}

fn ranks(numbers: Vec<f64>, codes: &mut [u32]) -> Values {
    codes.fill(MISSING);
    let mut known = (0u32..).zip(numbers).filter(|(_, number)| !number.is_nan()).collect_vec();
    radsort::sort_by_key(&mut known, |known| known.1);
    let mut distinct = Vec::new();
    for (row, number) in known {
        if distinct.last() != Some(&number) {
            distinct.push(number);
        }
        codes[row as usize] = distinct.len() as u32 - 1;
    }
    Values::Numeric(distinct)
}
