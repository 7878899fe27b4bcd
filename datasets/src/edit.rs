//! A form as a change to its lemma that names no absolute position, so that it fits other lemmas.
//!
//! An edit has two halves, which vary independently in many languages: what happens at the start
//! of the lemma, and what happens to its stem and its end.

mod align;

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Symbol;
pub use align::{Block, align};

/// A shared stretch this long is taken for a stem. Shorter ones are the consonants of a template.
const STEM_LENGTH: usize = 3;

/// Where a change applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// This many symbols after the start: 0 for a prefix, more for an infix.
    AfterStart(usize),
    /// This many symbols before the end: 0 for a suffix.
    BeforeEnd(usize),
    /// At the last occurrence of what is replaced, but for this many, as for an umlaut.
    Last(usize),
    /// After the whole form, where a particle goes that has left the start.
    Behind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub place: Place,
    pub from: Vec<Symbol>,
    pub to: Vec<Symbol>,
}

/// The changes of one half, from left to right.
pub type Edit = Vec<Change>;

impl Change {
    fn new(place: Place, from: &[Symbol], to: &[Symbol]) -> Self {
        Self { place, from: from.to_vec(), to: to.to_vec() }
    }

    /// The symbols that it replaces; `None` if the lemma does not have them there.
    pub fn site(&self, lemma: &[Symbol]) -> Option<Range<usize>> {
        let length = self.from.len();
        let fits = |start: &usize| lemma.get(*start..).is_some_and(|rest| rest.starts_with(&self.from));
        let start = match self.place {
            Place::AfterStart(skipped) => skipped,
            Place::BeforeEnd(skipped) => lemma.len().checked_sub(skipped.checked_add(length)?)?,
            Place::Last(skipped) => (0..lemma.len()).rev().filter(fits).nth(skipped)?,
            Place::Behind => lemma.len(),
        };
        fits(&start).then(|| start..start + length)
    }
}

/// Makes the changes that fit the lemma. Of two that overlap, the later one is made.
pub fn apply<'a>(changes: impl IntoIterator<Item = &'a Change>, lemma: &[Symbol]) -> Vec<Symbol> {
    let sites = changes.into_iter().filter_map(|change| Some((change.site(lemma)?, change)));
    let from_the_right =
        sites.sorted_by_key(|(site, change)| (change.place == Place::Behind, site.start, site.end)).rev();
    let (mut form, mut untouched) = (lemma.to_vec(), lemma.len());
    for (site, change) in from_the_right {
        if site.end <= untouched {
            untouched = site.start;
            form.splice(site, change.to.iter().copied());
        }
    }
    form
}

/// The two halves of the edit that turns a lemma into a form: that of its start, and the rest.
pub fn halves(lemma: &[Symbol], form: &[Symbol]) -> [Edit; 2] {
    let Some(moved) = moved_particle(lemma, form) else { return halves_in_place(lemma, form, 0) };
    // The particle comes with the symbol that sets it off, usually a space.
    let (rest, behind) = form.split_at(form.len() - moved - 1);
    let [mut start, end] = halves_in_place(lemma, rest, moved);
    start.push(Change::new(Place::Behind, &[], behind));
    [start, end]
}

/// The length of a start of the lemma that the form has at its end instead.
fn moved_particle(lemma: &[Symbol], form: &[Symbol]) -> Option<usize> {
    let has_moved = |&length: &usize| {
        let (particle, stem) = lemma.split_at(length);
        form.ends_with(particle)
            && !form.starts_with(particle)
            && form.len() > length + 2
            && form[0] == stem[0]
    };
    (2..lemma.len().saturating_sub(STEM_LENGTH - 1)).rev().find(has_moved)
}

/// The first `dropped` symbols of the lemma are known not to be in the form.
fn halves_in_place(lemma: &[Symbol], form: &[Symbol], dropped: usize) -> [Edit; 2] {
    let shifted = |block: Block| Block { in_lemma: block.in_lemma + dropped, ..block };
    let blocks = align(&lemma[dropped..], form).into_iter().map(shifted).collect_vec();
    let none = Block { in_lemma: dropped, in_form: 0, length: 0 };
    let (first, last) = (*blocks.first().unwrap_or(&none), *blocks.last().unwrap_or(&none));
    let longest = blocks.iter().rev().max_by_key(|block| block.length).unwrap_or(&none);
    let has_stem = longest.length >= STEM_LENGTH;

    let mut start = vec![Change::new(Place::AfterStart(0), &lemma[..first.in_lemma], &form[..first.in_form])];
    let mut end = Vec::new();
    for (before, after) in blocks.iter().tuple_windows() {
        let (at, from, to) = (
            before.lemma_end(),
            &lemma[before.lemma_end()..after.in_lemma],
            &form[before.form_end()..after.in_form],
        );
        let at_last = |from: &[Symbol], to: &[Symbol]| {
            let later = (at + 1..lemma.len()).filter(|&other| lemma[other..].starts_with(from)).count();
            Change::new(Place::Last(later), from, to)
        };
        let is_before_stem = has_stem && after.in_lemma <= longest.in_lemma;
        match (from, to) {
            ([], [_, _, ..]) if is_before_stem => start.push(Change::new(Place::AfterStart(at), from, to)),
            // One new symbol within a stem belongs to its neighbour, as in e > ie.
            ([], _) if is_before_stem => {
                end.push(at_last(&lemma[at..=at], &form[before.form_end()..=after.in_form]))
            }
            ([], _) => end.push(Change::new(Place::BeforeEnd(lemma.len() - at), from, to)),
            _ if at >= longest.lemma_end() && has_stem && lemma.len() - after.in_lemma < 2 => {
                end.push(Change::new(Place::BeforeEnd(lemma.len() - after.in_lemma), from, to));
            }
            _ => end.push(at_last(from, to)),
        }
    }
    end.push(Change::new(Place::BeforeEnd(0), &lemma[last.lemma_end()..], &form[last.form_end()..]));
    [start, end].map(|edit| edit.into_iter().filter(|change| change.from != change.to).collect())
}

/// Marks that ordinary data lacks, with which an edit is written as one symbol.
const NO_CHANGE: &str = "＝";
const AND: char = '＆';
const BECOMES: char = '→';
const AT: char = '＠';
const BETWEEN_SEGMENTS: &str = "·";

/// Symbols as one name. `spaced` says whether a symbol may have several characters.
pub(crate) fn join(symbols: &[Symbol], spaced: bool) -> String {
    symbols.iter().map(|symbol| symbol.name()).join(if spaced { BETWEEN_SEGMENTS } else { "" })
}

pub(crate) fn split(text: &str, spaced: bool) -> Vec<Symbol> {
    let parts = text.split(if spaced { BETWEEN_SEGMENTS } else { "" });
    parts.filter(|part| !part.is_empty()).map(Symbol::new).collect()
}

/// An edit as one symbol, such as `a→ä＠last0＆→er＠end0`.
pub(crate) fn to_symbol(edit: &Edit, spaced: bool) -> Symbol {
    let write = |Change { place, from, to }: &Change| {
        let place = match place {
            Place::AfterStart(count) => format!("start{count}"),
            Place::BeforeEnd(count) => format!("end{count}"),
            Place::Last(count) => format!("last{count}"),
            Place::Behind => "behind0".to_owned(),
        };
        format!("{}{BECOMES}{}{AT}{place}", join(from, spaced), join(to, spaced))
    };
    Symbol::new(&if edit.is_empty() {
        NO_CHANGE.to_owned()
    } else {
        edit.iter().map(write).join(&AND.to_string())
    })
}

/// The inverse of [`to_symbol`]. What is not an edit changes nothing.
pub(crate) fn from_symbol(symbol: Symbol, spaced: bool) -> Edit {
    let read = |text: &str| {
        let (change, place) = text.rsplit_once(AT)?;
        let (from, to) = change.split_once(BECOMES)?;
        let (kind, count) = place.split_at(place.find(|letter: char| letter.is_ascii_digit())?);
        let place = match (kind, count.parse().ok()?) {
            ("start", count) => Place::AfterStart(count),
            ("end", count) => Place::BeforeEnd(count),
            ("last", count) => Place::Last(count),
            _ => Place::Behind,
        };
        Some(Change { place, from: split(from, spaced), to: split(to, spaced) })
    };
    symbol.name().split(AND).filter_map(read).collect()
}
