//! Draws a chart with plotters, as SVG and as PNG.

use std::sync::Once;

use anyhow::{Result, anyhow};
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{Marker, Style};
use super::{Chart, Tile};
use crate::terminal::printable;

type At = (f64, f64);

/// Lengths are in the pixels of the SVG.
const PLOT_WIDTH: f64 = 400.0;
const TOP: f64 = 60.0;
const BOTTOM: f64 = 52.0;
const LINE_HEIGHT: f64 = 22.0;
const TEXT_SIZE: f64 = 15.0;
/// The PNG has this many pixels to one of the SVG.
const PNG_SCALE: f64 = 2.0;
/// The SVG is drawn this much larger than it is shown, since plotters has only whole coordinates.
const SVG_SCALE: f64 = 4.0;
const INK: RGBColor = RGBColor(30, 30, 30);
const FAINT_INK: RGBColor = RGBColor(95, 95, 95);
const GRID: RGBColor = RGBColor(228, 228, 228);

pub(super) fn render(chart: &Chart) -> Result<(String, Vec<u8>)> {
    static FONT: Once = Once::new();
    FONT.call_once(|| {
        _ = plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
    });
    let frame = Frame::new(chart);
    let size = |scale: f64| ((frame.size.0 * scale) as u32, (frame.size.1 * scale) as u32);

    let mut svg = String::new();
    Canvas {
        area: SVGBackend::with_string(&mut svg, size(SVG_SCALE)).into_drawing_area(),
        scale: SVG_SCALE,
        text_drop: 0.0,
        frame,
    }
    .draw(chart)?;
    let dimensions = |(width, height)| format!("width=\"{width}\" height=\"{height}\"");
    let svg = svg.replacen(&dimensions(size(SVG_SCALE)), &dimensions(size(1.0)), 1);

    let (width, height) = size(PNG_SCALE);
    let mut pixels = vec![0; 3 * (width * height) as usize];
    Canvas {
        area: BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(),
        scale: PNG_SCALE,
        text_drop: 2.5,
        frame,
    }
    .draw(chart)?;
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok((svg, png))
}

/// Where the plotting area lies in the picture.
#[derive(Clone, Copy)]
struct Frame {
    left: f64,
    width: f64,
    height: f64,
    size: At,
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>, size: f64) -> f64 {
    let width = |text: &String| {
        ("sans-serif", size).into_font().box_size(&printable(text)).map_or_default(|(width, _)| width)
    };
    f64::from(texts.map(width).max().unwrap_or(0))
}

impl Frame {
    fn new(chart: &Chart) -> Self {
        // Points with names beside them need more room.
        let room = if chart.series.iter().any(|series| !series.names.is_empty()) { 2.0 } else { 1.0 };
        let has_names = chart.y.label.is_empty();
        let left = widest(chart.y.ticks.iter().map(|(_, name)| name), TEXT_SIZE)
            + if has_names { 24.0 } else { 46.0 };
        let keys = chart.series.iter().map(|series| &series.label).filter(|label| !label.is_empty());
        let height = if has_names { 32.0 * chart.y.ticks.len() as f64 } else { 270.0 * room };
        let height = height.max(LINE_HEIGHT * keys.clone().count() as f64);
        let texts =
            chart.x.ticks.iter().map(|(_, name)| name).chain(chart.tiles.iter().map(|tile| &tile.text));
        let (width, legend) = match chart.tiles.is_empty() {
            true => (PLOT_WIDTH * room, 66.0 + widest(keys, TEXT_SIZE)),
            false => (chart.x.ticks.len() as f64 * (widest(texts, TEXT_SIZE) + 14.0), 20.0),
        };
        let headings = widest([&chart.title].into_iter(), 1.3 * TEXT_SIZE)
            .max(widest([&chart.subtitle].into_iter(), TEXT_SIZE));
        Self {
            left,
            width,
            height,
            size: ((left + width + legend).max(24.0 + headings), TOP + height + BOTTOM),
        }
    }
}

struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    scale: f64,
    /// How far text must be lowered to be centred, which differs between backends.
    text_drop: f64,
    frame: Frame,
}

impl<B: DrawingBackend> Canvas<B> {
    fn draw(self, chart: &Chart) -> Result<()> {
        let Frame { left, width, height, .. } = self.frame;
        let (right, bottom) = (left + width, TOP + height);
        let place = |(x, y): At| (left + width * chart.x.place(x), bottom - height * chart.y.place(y));
        self.area.fill(&WHITE).map_err(|error| anyhow!("{error}"))?;
        self.text(&chart.title, (12.0, 18.0), self.font(1.3, HPos::Left))?;
        self.text(&chart.subtitle, (12.0, 40.0), self.font(0.95, HPos::Left).color(&FAINT_INK))?;

        for (tick, name) in &chart.x.ticks {
            let x = left + width * chart.x.place(*tick);
            self.line(&[(x, TOP), (x, bottom)], GRID, 1.0, None)?;
            self.text(name, (x, bottom + 13.0), self.font(1.0, HPos::Center))?;
        }
        for (tick, name) in &chart.y.ticks {
            let y = bottom - height * chart.y.place(*tick);
            self.line(&[(left, y), (right, y)], GRID, 1.0, None)?;
            self.text(name, (left - 8.0, y), self.font(1.0, HPos::Right))?;
        }
        self.line(&[(left, TOP), (left, bottom), (right, bottom)], INK, 1.0, None)?;
        self.text(&chart.x.label, ((left + right) / 2.0, bottom + 36.0), self.font(1.0, HPos::Center))?;
        self.text(
            &chart.y.label,
            (18.0, TOP + height / 2.0),
            self.font(1.0, HPos::Center).transform(FontTransform::Rotate270),
        )?;

        let places = chart.y.ticks.iter().cartesian_product(&chart.x.ticks).map(|((y, _), (x, _))| (*x, *y));
        for (tile, (x, y)) in chart.tiles.iter().zip(places) {
            self.tile(tile, [place((x - 0.5, y + 0.5)), place((x + 0.5, y - 0.5))])?;
        }

        let mut key = (right + 30.0, TOP + 10.0);
        for series in &chart.series {
            let (style, points) =
                (series.style, series.points.iter().map(|point| place(point.at)).collect_vec());
            let is_line = style.is_joined && points.len() > 1;
            for bar in series.points.iter().filter_map(|point| point.bar) {
                self.line(&bar.map(place), style.colour, 1.5, None)?;
            }
            if is_line {
                self.line(&points, style.colour, 2.0, style.dash)?;
            }
            let radius = if is_line { 4.0 } else { 5.5 };
            points.iter().try_for_each(|&point| self.marker(point, style, radius))?;
            if !series.label.is_empty() {
                if is_line {
                    self.line(
                        &[(key.0 - 16.0, key.1), (key.0 + 16.0, key.1)],
                        style.colour,
                        2.0,
                        style.dash,
                    )?;
                }
                self.marker(key, style, radius)?;
                self.text(&series.label, (key.0 + 22.0, key.1), self.font(1.0, HPos::Left))?;
                key.1 += LINE_HEIGHT;
            }
        }
        let named = chart.series.iter().flat_map(|series| series.names.iter().zip(&series.points));
        self.names(&named.map(|(name, point)| (name, place(point.at))).collect_vec())?;
        self.area.present().map_err(|error| anyhow!("{error}"))
    }

    /// Writes each name in the place beside its point where it covers least.
    fn names(&self, named: &[(&String, At)]) -> Result<()> {
        const SIZE: f64 = 0.8;
        let mut taken = named.iter().map(|&(_, at)| (at, (5.0, 5.0))).collect_vec();
        for &(name, (x, y)) in named {
            let half = (widest([name].into_iter(), SIZE * TEXT_SIZE) / 2.0 + 1.0, 6.0);
            let overlap = |at: &At| -> f64 {
                let shared = |&(other, its): &(At, At)| {
                    (half.0 + its.0 - (at.0 - other.0).abs()).max(0.0)
                        * (half.1 + its.1 - (at.1 - other.1).abs()).max(0.0)
                };
                taken.iter().map(shared).sum()
            };
            let sides = [
                (1.0, 0.0),
                (-1.0, 0.0),
                (0.0, -1.0),
                (0.0, 1.0),
                (0.7, -1.0),
                (-0.7, 1.0),
                (0.7, 1.0),
                (-0.7, -1.0),
            ];
            let places = sides.into_iter().map(|(dx, dy)| (x + dx * (half.0 + 6.0), y + dy * (half.1 + 6.0)));
            let best = places.min_by(|a, b| overlap(a).total_cmp(&overlap(b))).unwrap_or((x, y));
            self.text(name, best, self.font(SIZE, HPos::Center))?;
            taken.push((best, half));
        }
        Ok(())
    }

    fn tile(&self, tile: &Tile, [from, to]: [At; 2]) -> Result<()> {
        let mix = |shade: f64| {
            let [red, green, blue] = [(240.0, 8.0), (246.0, 69.0), (252.0, 148.0)]
                .map(|(light, dark)| (light + (dark - light) * shade) as u8);
            RGBColor(red, green, blue)
        };
        let corners = [self.pixel((from.0 + 1.0, from.1 + 1.0)), self.pixel((to.0 - 1.0, to.1 - 1.0))];
        self.area
            .draw(&Rectangle::new(corners, tile.shade.map_or(WHITE, mix).filled()))
            .map_err(|error| anyhow!("{error}"))?;
        let ink = match tile.shade {
            Some(0.55..) => &WHITE,
            Some(_) => &INK,
            None => &FAINT_INK,
        };
        self.text(
            &tile.text,
            (from.0.midpoint(to.0), from.1.midpoint(to.1)),
            self.font(1.0, HPos::Center).color(ink),
        )
    }

    fn pixel(&self, (x, y): At) -> (i32, i32) {
        ((x * self.scale).round() as i32, (y * self.scale).round() as i32)
    }

    fn font(&self, size: f64, anchor: HPos) -> TextStyle<'static> {
        ("sans-serif", size * TEXT_SIZE * self.scale)
            .into_font()
            .color(&INK)
            .pos(Pos::new(anchor, VPos::Center))
    }

    fn text(&self, text: &str, at: At, style: TextStyle) -> Result<()> {
        self.area
            .draw_text(&printable(text), &style, self.pixel((at.0, at.1 + self.text_drop)))
            .map_err(|error| anyhow!("{error}"))
    }

    fn line(&self, points: &[At], colour: RGBColor, width: f64, dash: Option<f64>) -> Result<()> {
        let (points, style) = (
            points.iter().map(|&point| self.pixel(point)).collect_vec(),
            colour.stroke_width((width * self.scale) as u32),
        );
        match dash {
            Some(dash) => self.area.draw(&DashedPathElement::new(
                points,
                (dash * self.scale) as i32,
                (4.0 * self.scale) as i32,
                style,
            )),
            None => self.area.draw(&PathElement::new(points, style)),
        }
        .map_err(|error| anyhow!("{error}"))
    }

    fn marker(&self, (x, y): At, style: Style, radius: f64) -> Result<()> {
        let outline = |radius: f64| {
            style
                .marker
                .outline()
                .into_iter()
                .map(|(dx, dy)| (x + radius * dx, y + radius * dy))
                .collect_vec()
        };
        if let Marker::Cross | Marker::None = style.marker {
            return outline(0.8 * radius)
                .chunks(2)
                .try_for_each(|stroke| self.line(stroke, style.colour, 1.5, None));
        }
        let fill = |radius, colour: RGBColor| {
            let corners = outline(radius).into_iter().map(|corner| self.pixel(corner)).collect_vec();
            self.area.draw(&Polygon::new(corners, colour.filled())).map_err(|error| anyhow!("{error}"))
        };
        fill(radius, style.colour)?;
        if style.is_hollow { fill(radius - 1.7, WHITE) } else { Ok(()) }
    }
}
