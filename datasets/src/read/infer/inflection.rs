//! The columns of a file of lemmas and forms.

use itertools::Itertools;

use super::clues::*;
use super::{chosen, column_names, with_uses};
use crate::read::Options;
use crate::read::layout::{Layout, name_finder};
use crate::read::sheet::Sheet;
use crate::{Kind, Result, Segments, Use};

pub(super) fn inflection(sheet: &Sheet, options: &Options, has_answers: bool) -> Result<Layout> {
    let by_header = INFLECTION_NAMES.map(|(read_as, names)| (read_as, named(sheet, names)));
    let known = by_header.iter().filter(|(_, place)| place.is_some()).count();
    let find = name_finder(&sheet.sample[0].cells);
    let has_header = options.header.unwrap_or_else(|| {
        let titles_numbers = |column| {
            is_numeric(sheet, column, 1)
                && sheet.sample[0].cells.get(column).is_some_and(|cell| !cell.is_empty() && !is_number(cell))
        };
        known >= 2
            || (sheet.width() == 1 && named(sheet, &["lemma", "lexeme"]).is_some())
            || options.target.iter().any(|name| find(name).is_some())
            || (2..sheet.width()).any(titles_numbers)
    });
    let mut names = column_names(sheet, has_header);
    // Without a header, a cell that few rows have is a stray separator, and not a column.
    while !has_header && names.len() > 2 && 2 * sheet.column(names.len() - 1, 0).count() < sheet.sample.len()
    {
        names.pop();
    }
    let skip = usize::from(has_header);
    let ignored = chosen(&names, &options.ignore)?;
    let mut uses: Vec<Option<Use>> = (0..names.len())
        .map(|column| {
            (ignored.contains(&column) || sheet.column(column, skip).next().is_none()).then_some(Use::Ignored)
        })
        .collect();
    let mut assign = |read_as: Use, pick: &dyn Fn(&[usize]) -> Option<usize>| {
        let free = uses.iter().positions(Option::is_none).collect_vec();
        if let Some(column) =
            pick(&free).filter(|column| free.contains(column) && !uses.contains(&Some(read_as)))
        {
            uses[column] = Some(read_as);
        }
        uses.iter().position(|other| *other == Some(read_as))
    };
    let target = chosen(&names, &options.target)?.first().copied();
    assign(Use::Form, &|_| target);
    for (read_as, place) in by_header {
        assign(read_as, &|_| place.filter(|_| has_header));
    }
    let lemma =
        assign(Use::Lemma, &|free| free.iter().copied().find(|&column| may_hold_lemmas(sheet, column, skip)));
    let most_alike = |free: &[usize]| {
        let by_likeness = free.iter().map(|&column| (likeness(sheet, lemma.unwrap_or(0), column, 0), column));
        by_likeness.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, column)| column)
    };
    let form = assign(Use::Form, &|free| most_alike(&free[..free.len().min(2)]).filter(|_| has_answers));
    if lemma.is_none() || (has_answers && form.is_none()) {
        return Err(sheet.error(sheet.sample[0].line, "expected a lemma and its form on each line"));
    }
    let names_classes = |column| {
        most(sheet.column(column, skip), |cell| CLASS_VALUES.contains(&cell.to_lowercase().as_str()))
    };
    assign(Use::Class, &|free| free.iter().copied().find(|&column| names_classes(column)));
    assign(Use::Frequency, &|free| {
        free.iter().copied().find(|&column| !has_header && is_numeric(sheet, column, skip))
    });
    // Under a header, a column with an unknown name is tags only if it is written as UniMorph's are.
    let is_unimorph = |column| sheet.column(column, skip).any(|cell| cell.contains(';'));
    assign(Use::Tags, &|free| free.iter().copied().find(|&column| !has_header || is_unimorph(column)));

    let uses = uses.into_iter().map(|read_as| read_as.unwrap_or(Use::Ignored)).collect();
    let mut layout = with_uses(Kind::Inflection, names, uses, has_header);
    let strings = [lemma, form].into_iter().flatten().flat_map(|column| sheet.column(column, skip));
    let spaced = most(strings, |cell| cell.contains(' '));
    layout.schema.segments =
        options.segments.unwrap_or(if spaced { Segments::Spaces } else { Segments::Letters });
    Ok(layout)
}
