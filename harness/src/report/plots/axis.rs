//! An axis: its range, its scale and its ticks.

use itertools::Itertools;

pub(super) struct Axis {
    pub label: String,
    pub ticks: Vec<(f64, String)>,
    is_logarithmic: bool,
    /// On the axis's own scale.
    range: (f64, f64),
}

fn extremes(values: &[f64]) -> (f64, f64) {
    values.iter().copied().minmax().into_option().unwrap_or((0.0, 1.0))
}

impl Axis {
    /// Where a value lies, from 0 at one end to 1 at the other.
    pub fn place(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        ((value - self.range.0) / (self.range.1 - self.range.0)).clamp(0.0, 1.0)
    }

    pub fn percent(label: &str, values: &[f64]) -> Self {
        let (low, high) = extremes(values);
        let (low, high) = (low.clamp(0.0, 99.0), high.clamp(1.0, 100.0));
        let step = [1.0, 2.0, 5.0, 10.0].into_iter().find(|step| (high - low) / step <= 6.0).unwrap_or(20.0);
        let first = (low / step).floor() as i32;
        let last = ((high / step).ceil() as i32).max(first + 1);
        let ticks =
            (first..=last).map(|tick| f64::from(tick) * step).map(|tick| (tick, tick.to_string())).collect();
        let margin = 0.03 * f64::from(last - first) * step;
        Self {
            label: label.to_owned(),
            ticks,
            is_logarithmic: false,
            range: (f64::from(first) * step - margin, f64::from(last) * step + margin),
        }
    }

    pub fn with_zero(label: &str, values: &[f64]) -> Self {
        Self::linear(label, &[values, &[0.0]].concat())
    }

    /// Between round numbers.
    pub fn linear(label: &str, values: &[f64]) -> Self {
        let (low, high) = extremes(values);
        let high = high.max(low + 1e-6 * low.abs().max(1.0));
        let unit = 10f64.powf(((high - low) / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|digit| digit * unit)
            .into_iter()
            .find(|step| (high - low) / step <= 6.0)
            .unwrap_or(10.0 * unit);
        let (first, last, decimals) =
            ((low / step).floor(), (high / step).ceil(), (-step.log10().floor()).max(0.0) as usize);
        let ticks = (first as i32..=last as i32)
            .map(|tick| f64::from(tick) * step)
            .map(|tick| (tick, format!("{tick:.decimals$}")));
        Self {
            label: label.to_owned(),
            ticks: ticks.collect(),
            is_logarithmic: false,
            range: ((first - 0.1) * step, (last + 0.1) * step),
        }
    }

    /// One line for each name, at 0, -1, -2 and so on.
    pub fn names(names: &[String]) -> Self {
        let ticks = names.iter().enumerate().map(|(index, name)| (-(index as f64), name.clone())).collect();
        Self { label: String::new(), ticks, is_logarithmic: false, range: (0.5 - names.len() as f64, 0.5) }
    }

    /// One place for each name, at 0, 1, 2 and so on.
    pub fn categories(label: &str, names: &[String]) -> Self {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Self {
            label: label.to_owned(),
            ticks,
            is_logarithmic: false,
            range: (-0.5, names.len() as f64 - 0.5),
        }
    }

    /// Keeps those of `ticks` that are in range and not crowded.
    fn logarithmic(label: &str, (low, high): (f64, f64), ticks: impl Iterator<Item = (f64, String)>) -> Self {
        let (low, high) = (low.max(1e-9).log10(), high.max(1e-9).log10());
        let margin = (0.05 * (high - low)).max(0.02);
        let range = (low - margin, high + margin);
        let is_crowded =
            |a: &(f64, String), b: &(f64, String)| (b.0 / a.0).log10() < 0.08 * (range.1 - range.0);
        let ticks = ticks
            .filter(|(tick, _)| (range.0..=range.1).contains(&tick.log10()))
            .dedup_by(is_crowded)
            .collect();
        Self { label: label.to_owned(), ticks, is_logarithmic: true, range }
    }

    /// A tick at each size.
    pub fn sizes(label: &str, sizes: &[f64]) -> Self {
        Self::logarithmic(label, extremes(sizes), sizes.iter().map(|&size| (size, size.to_string())))
    }

    /// Ticks at 1, 2, 5, 10 and so on.
    pub fn epochs(values: &[f64]) -> Self {
        let ticks = (0..7).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
        Self::logarithmic("epoch (log scale)", extremes(values), ticks.map(|tick| (tick, tick.to_string())))
    }

    /// Whole powers of ten.
    pub fn seconds(label: &str, values: &[f64]) -> Self {
        let (low, high) = extremes(values);
        let name = |power: i32| match power {
            ..-3 => format!("{} µs", 10f64.powi(power + 6)),
            -3..0 => format!("{} ms", 10f64.powi(power + 3)),
            _ => format!("{} s", 10f64.powi(power)),
        };
        let range = (10f64.powf(low.log10().floor()), 10f64.powf(high.log10().ceil()));
        Self::logarithmic(label, range, (-9..7).map(|power| (10f64.powi(power), name(power))))
    }
}
