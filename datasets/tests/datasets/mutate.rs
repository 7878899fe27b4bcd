//! Seeded damage to valid input. `WUGBENCH_FUZZ=100` runs a hundred times the usual cases.

use std::panic::{AssertUnwindSafe, catch_unwind};

const JUNK: [&str; 24] = [
    "\n",
    "\r",
    "\t",
    " ",
    ",",
    ";",
    "\"",
    "'",
    "\\",
    "\0",
    "\u{feff}",
    "\u{a0}",
    "é",
    "e\u{301}",
    "İ",
    "ß",
    "😀",
    "-1",
    "0",
    "1e308",
    "NaN",
    "65536",
    "4294967295",
    "18446744073709551615",
];

/// SplitMix64.
pub struct Mutator(u64);

impl Mutator {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// One of the options, a third of the time.
    pub fn maybe<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        (self.below(3) == 0).then(|| self.pick(options))
    }

    /// Up to `most` of the format's own tokens, in any order.
    pub fn joined(&mut self, tokens: &[&str], most: usize, separator: &str) -> String {
        (0..=self.below(most)).map(|_| self.pick(tokens)).collect::<Vec<_>>().join(separator)
    }

    /// The seed after up to four edits, which may bring in the format's own tokens.
    pub fn bytes(&mut self, seed: &[u8], tokens: &[&str]) -> Vec<u8> {
        let mut bytes = seed.to_vec();
        for _ in 0..=self.below(4) {
            let start = self.below(bytes.len() + 1);
            let longest = self.pick(&[1, 2, 4, 40]);
            let end = bytes.len().min(start + self.below(longest + 1));
            let other = self.below(bytes.len() + 1);
            let (end, new) = match self.below(16) {
                0 => (bytes.len(), Vec::new()),
                1 => (end, vec![self.below(256) as u8]),
                2 | 3 => (end, Vec::new()),
                4 => (end, bytes[start..end].repeat(self.pick(&[2, 3, 50]))),
                5 | 6 => (end, bytes[other..bytes.len().min(other + longest)].to_vec()),
                7..=10 => (end, self.pick(&JUNK).into()),
                _ => (end, self.pick(tokens).into()),
            };
            bytes.splice(start..end, new);
        }
        bytes
    }

    pub fn text(&mut self, seed: &str, tokens: &[&str]) -> String {
        String::from_utf8_lossy(&self.bytes(seed.as_bytes(), tokens)).into_owned()
    }
}

/// Checks each input that `make` gives, and shows the first that fails.
pub fn fuzz<T: std::fmt::Debug>(cases: u64, make: impl Fn(&mut Mutator) -> T, check: impl Fn(&T)) {
    let times = std::env::var("WUGBENCH_FUZZ").map_or(1, |times| times.parse().expect("a whole number"));
    for case in 0..cases * times {
        let input = make(&mut Mutator(case));
        assert!(catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok(), "case {case} fails: {input:?}");
    }
}
