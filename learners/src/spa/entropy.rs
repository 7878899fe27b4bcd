//! The sums of x log2 x from which every measure of a split follows.
//!
//! With f(x) = x log2 x, the entropy of counts that sum to n is (f(n) - Σ f(count)) / n.

/// Differences below this are ties, so that rounding never picks a split.
pub(super) const TOLERANCE: f64 = 1e-9;

/// f, with its values at the whole numbers in a table.
pub(super) struct Terms {
    pub whole: Vec<f64>,
}

impl Terms {
    pub fn up_to(most: usize) -> Self {
        Self { whole: (0..=most).map(|x| Self::exact(x as f64)).collect() }
    }

    fn exact(x: f64) -> f64 {
        if x > TOLERANCE { x * x.log2() } else { 0.0 }
    }

    #[inline]
    pub fn of(&self, x: f64) -> f64 {
        let whole = x as i32;
        match self.whole.get(whole as usize) {
            Some(&term) if f64::from(whole) == x => term,
            _ => Self::exact(x),
        }
    }
}

/// A node's table of classes by an attribute's values.
#[derive(Clone, Copy, Default)]
pub(super) struct Contingency {
    /// Σ f over its cells, its classes and its values.
    pub cells: f64,
    pub classes: f64,
    pub branches: f64,
    /// The weight of the cases whose value is known.
    pub known: f64,
    /// The values that have at least `m` cases.
    pub large_enough: usize,
}

/// Weights by code, which remembers the codes in use so that clearing costs no more than filling.
#[derive(Default)]
pub(super) struct Tally {
    weights: Vec<f64>,
    used: Vec<u32>,
}

impl Tally {
    pub fn new(codes: usize) -> Self {
        Self { weights: vec![0.0; codes], used: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, code: u32, weight: f64) {
        let total = &mut self.weights[code as usize];
        if *total == 0.0 {
            self.used.push(code);
        }
        *total += weight;
    }

    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.used.drain(..).map(|code| (code, std::mem::take(&mut self.weights[code as usize])))
    }
}
