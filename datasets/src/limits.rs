//! Bounds on input, each well above real use. `docs/data.md` and `docs/grammars.md` list them.

/// The largest file that is read.
pub const MOST_BYTES: u64 = 2 << 30;
/// The most symbols in one sentence or list.
pub const MOST_SYMBOLS: usize = 5000;
/// So that the sum of a file's frequencies or counts is finite.
pub(crate) const MOST_FREQUENCY: f64 = 1e18;

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: u64,
    unit: &'static str,
}

const fn limit(most: u64, unit: &'static str) -> Limit {
    Limit { most, unit }
}

pub(crate) const FILE_BYTES: Limit = limit(MOST_BYTES, "bytes");
pub(crate) const LINES: Limit = limit(20_000_000, "lines");
pub(crate) const LINE_BYTES: Limit = limit(16 << 20, "bytes");
pub(crate) const COLUMNS: Limit = limit(10_000, "columns");
pub(crate) const TABLE_CELLS: Limit = limit(200_000_000, "cells");
pub(crate) const WORKBOOK_CELLS: Limit = limit(30_000_000, "cells");
pub(crate) const SEQUENCE: Limit = limit(MOST_SYMBOLS as u64, "symbols");
/// Several learners take time by the square of a word's length.
pub(crate) const WORD: Limit = limit(500, "symbols");
pub(crate) const SYMBOL_BYTES: Limit = limit(10_000, "bytes");
pub(crate) const DISTINCT_SYMBOLS: Limit = limit(2_000_000, "distinct symbols");

pub(crate) const GRAMMAR_BYTES: Limit = limit(64 << 20, "bytes");
pub(crate) const CHOICES: Limit = limit(1_000_000, "choices");
pub(crate) const ITEM_BYTES: Limit = limit(1000, "bytes");
pub(crate) const OUTPUTS: Limit = limit(1000, "outputs");
pub(crate) const PROBES: Limit = limit(100, "probes");
pub(crate) const LISTED_ENTRIES: Limit = limit(10_000_000, "entries");
pub(crate) const SENTENCE_STEPS: Limit = limit(10_000_000, "steps");
pub(crate) const SPLIT_STEPS: Limit = limit(2_000_000_000, "steps");
pub(crate) const SPLIT_SYMBOLS: Limit = limit(100_000_000, "symbols");

/// What a zipped workbook of this size may unpack to. Only a run of copies packs tighter.
pub(crate) fn unpacked_bytes(packed: usize) -> Limit {
    limit((500 * packed as u64).clamp(16 << 20, MOST_BYTES), "bytes")
}

impl Limit {
    /// `what` is the subject of the refusal, such as "the row".
    #[inline]
    pub fn check(self, what: &str, amount: impl TryInto<u64>) -> Result<(), String> {
        if amount.try_into().is_ok_and(|amount| amount <= self.most) {
            Ok(())
        } else {
            Err(self.refusal(what))
        }
    }

    #[cold]
    fn refusal(self, what: &str) -> String {
        let Self { most, unit } = self;
        match unit {
            "bytes" if most.is_multiple_of(1 << 30) => {
                format!("{what} is over the limit of {} GiB", most >> 30)
            }
            "bytes" if most >= 1 << 20 => format!("{what} is over the limit of {} MiB", most >> 20),
            _ => format!("{what} is over the limit of {most} {unit}"),
        }
    }
}
