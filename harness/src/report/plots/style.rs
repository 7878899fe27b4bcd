//! A learner's look. Its family decides the shape and the range of hues, so that families differ
//! in grey print too. The colours are from the colour-blind-safe sets of Okabe and Ito, and of Tol.

use plotters::style::RGBColor;
use wugbench_learners::Family;

#[derive(Clone, Copy)]
pub(super) enum Marker {
    Square,
    Circle,
    Triangle,
    Diamond,
    DownTriangle,
    Cross,
    None,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub colour: RGBColor,
    pub marker: Marker,
    pub is_hollow: bool,
    /// The length of a dash, or `None` for a solid line.
    pub dash: Option<f64>,
    /// Whether a line joins the points.
    pub is_joined: bool,
}

impl Style {
    pub const PUBLISHED: Self = Self {
        colour: RGBColor(0, 0, 0),
        marker: Marker::Cross,
        is_hollow: true,
        dash: None,
        is_joined: false,
    };

    /// A line to read others against.
    pub const GUIDE: Self = Self {
        colour: RGBColor(160, 160, 160),
        marker: Marker::None,
        is_hollow: false,
        dash: Some(4.0),
        is_joined: true,
    };

    /// The line of `simple-rule`.
    pub const REFERENCE: Self = Self { colour: RGBColor(0, 0, 0), ..Self::GUIDE };

    /// For series that are not learners.
    pub fn numbered(index: usize) -> Self {
        let looks = [
            (Family::Symbolic, 0),
            (Family::Connectionist, 1),
            (Family::Linear, 0),
            (Family::Other, 0),
            (Family::Baseline, 1),
        ];
        let (family, shade) = looks[index % looks.len()];
        Self::new(family, shade, index / looks.len())
    }

    /// `variant` counts the earlier rows of the same learner, from which this one differs in its
    /// line and filling, but not in its colour.
    pub fn new(family: Family, shade: usize, variant: usize) -> Self {
        let (marker, colours): (_, &[u32]) = match family {
            Family::Symbolic => (
                Marker::Square,
                &[0xd55e00, 0xe69f00, 0x882255, 0x8c510a, 0xee8866, 0xddcc77, 0xcc3311, 0x661100, 0xee3377],
            ),
            Family::Connectionist => (
                Marker::Circle,
                &[0x56b4e9, 0x0072b2, 0x7f9fb5, 0x332288, 0x9988dd, 0x001f33, 0x44aa99, 0x5e2ca5, 0x004488],
            ),
            Family::Linear => (Marker::Triangle, &[0x009e73, 0x117733, 0x999933]),
            Family::Baseline => (Marker::Diamond, &[0x000000, 0xb0b0b0, 0x666666, 0x8c8060]),
            Family::Other => (Marker::DownTriangle, &[0xcc79a7, 0xaa4499, 0x661100]),
        };
        let [_, red, green, blue] = colours[shade % colours.len()].to_be_bytes();
        let dash = [None, Some(8.0), Some(2.0), Some(14.0), Some(4.0)][variant % 5];
        Self {
            colour: RGBColor(red, green, blue),
            marker,
            is_hollow: variant % 2 == 1,
            dash,
            is_joined: true,
        }
    }

    /// A family's shape alone, for a legend.
    pub fn of_family(family: Family) -> Self {
        Self { marker: Self::new(family, 0, 0).marker, ..Self::PUBLISHED }
    }

    pub fn dashed(self) -> Self {
        Self { dash: Some(5.0), is_hollow: true, ..self }
    }
}

impl Marker {
    /// The outline around the origin, with a radius of about 1. A cross has the ends of its two strokes.
    pub fn outline(self) -> Vec<(f64, f64)> {
        let polygon = |corners: u32, radius: f64, turn: f64| {
            let angles = (0..=corners)
                .map(|corner| std::f64::consts::TAU * (f64::from(corner) / f64::from(corners) + turn));
            angles.map(|angle| (radius * angle.sin(), -radius * angle.cos())).collect()
        };
        match self {
            Self::None => Vec::new(),
            Self::Square => polygon(4, 1.25, 0.125),
            Self::Circle => polygon(16, 1.0, 0.0),
            Self::Triangle => polygon(3, 1.35, 0.0),
            Self::Diamond => polygon(4, 1.2, 0.0),
            Self::DownTriangle => polygon(3, 1.35, 0.5),
            Self::Cross => vec![(-1.0, -1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, 1.0)],
        }
    }
}
