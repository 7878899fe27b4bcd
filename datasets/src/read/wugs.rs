//! A user's wug study: stems, candidate forms, and ratings or productions.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::layout::{Layout, plain_name};
use super::number::{self, is_missing_number};
use super::sheet::Sheet;
use super::vocabulary::Vocabulary;
use super::{File, Options, normalise, rows};
use crate::limits::MOST_FREQUENCY;
use crate::wugs::{Response, Wug};
use crate::{Column, Dataset, Error, Feature, Input, Kind, Regularity, Result, Use, english};

/// The names that each column may have. The first is the one that messages use.
const COLUMNS: [&[&str]; 9] = [
    &["stem", "lemma", "wug", "verb", "word", "base", "singular", "present", "item"],
    &["form", "candidate", "candidateform", "past", "pasttense", "plural", "inflected", "response", "answer"],
    &["tags", "tag", "tagset", "features", "feats"],
    &["participant", "subject", "participantid", "subjectid", "subj", "speaker"],
    &["condition", "group"],
    &["class", "type", "regularity"],
    &["rating", "meanrating", "score", "judgement", "judgment", "acceptability"],
    &["count", "productions", "productioncount", "production", "produced", "n", "frequency"],
    &["rate", "productionrate", "proportion", "probability", "productionprob"],
];

/// Lower-case letters are phonemes too, so only the written suffix tells the two apart.
fn is_spelled_past(stem: &str, form: &str) -> bool {
    let (stem, form) = (stem.to_lowercase(), form.to_lowercase());
    let between = form.strip_circumfix(&stem, "ed");
    form.is_ascii() && between.is_some_and(|doubled| stem.ends_with(doubled))
}

/// Reads a study in the spelling of `data`.
pub fn read_wugs(file: &File, data: &Dataset, options: &Options) -> Result<Vec<Wug>> {
    let sheet = match file.is_workbook() {
        true => Sheet::from_workbook(&file.name, &file.bytes)?,
        false => Sheet::from_text(&file.name, file.text()?, Some(Kind::Inflection))?,
    };
    let header = sheet.sample.first().ok_or_else(|| Error::in_file(&file.name, "the file is empty"))?;
    let place = |names: &[&str]| {
        names.iter().find_map(|name| header.cells.iter().position(|cell| plain_name(cell) == *name))
    };
    let places @ [stem, form, tags, participant, condition, class, rating, count, rate] = COLUMNS.map(place);
    let has_numbers = rating.or(count).or(rate).is_some();
    if stem.and(form).is_none() || !(has_numbers || participant.is_some()) {
        let needs = "a header must name the columns `stem`, `form`, and `rating`, `count` or `rate`; \
                     `tags`, `participant`, `condition` and `class` are optional";
        return Err(sheet.error(header.line, needs));
    }
    let numeric = COLUMNS[6..].iter().map(|names| Column::new(names[0], Use::Numeric)).collect();
    let marks = Layout {
        places: places[6..].to_vec(),
        width: header.cells.len(),
        ..Layout::in_order(Kind::Table, numeric, true)
    }
    .decimal_marks(&sheet, options)?;

    let tagsets =
        data.examples().iter().map(|example| &example.input.features).unique().take(2).collect_vec();
    if tags.is_none() && tagsets.len() > 1 {
        return Err(sheet.error(
            header.line,
            "the training data has several sets of tags, so this file needs a `tags` column",
        ));
    }
    let (schema, regularity) = (&data.schema, Regularity::of(data));
    let (mut wugs, mut participants) = (IndexMap::new(), IndexSet::new());
    let mut vocabulary = Vocabulary::default();
    sheet.for_each_row(|line, cells| {
        if header.cells == cells {
            return Ok(());
        }
        let cell = |place: Option<usize>| normalise(place.and_then(|place| cells.get(place)).unwrap_or(&""));
        let required = |place, name| {
            Some(cell(place))
                .filter(|text| !text.is_empty())
                .ok_or_else(|| sheet.error(line, format!("the {name} is missing")))
        };
        let mut string = |place, name| {
            vocabulary.string(schema, &required(place, name)?).map_err(|fault| sheet.error(line, fault))
        };
        let number = |place: Option<usize>, index: usize, most: f64| match cell(place) {
            _ if place.is_some_and(|place| place >= cells.len()) => {
                Err(sheet.error(line, format!("the {} is missing", COLUMNS[6 + index][0])))
            }
            text if is_missing_number(&text) => Ok(None),
            text => match number::parse(&text, marks[index])
                .filter(|value| index == 0 || (0.0..=most).contains(value))
            {
                None => Err(sheet.error(
                    line,
                    format!("`{text}` is not a {}", ["rating", "count", "rate from 0 to 1"][index]),
                )),
                value => Ok(value),
            },
        };
        if schema.phonemes && is_spelled_past(&cell(stem), &cell(form)) {
            let message = format!(
                "`{}` is ordinary spelling, but the training verbs are phonemes; \
                 write stems and forms in IPA, as `wugbench wug` prints them",
                cell(form)
            );
            return Err(sheet.error(line, message));
        }
        let (stem, mut form) = (string(stem, "stem")?, string(form, "form")?);
        if schema.phonemes {
            form = english::with_usual_suffix_vowel(&stem, form);
        }
        let features = match (tags, tagsets.first()) {
            (None, Some(only)) => only.to_vec(),
            // Tags that training lacks altogether can tell a learner nothing.
            (_, Some(only)) if only.is_empty() && tagsets.len() == 1 => Vec::new(),
            _ => {
                let tags = vocabulary.sequence(rows::list(&required(tags, "set of tags")?, &[';']));
                tags.map_err(|fault| sheet.error(line, fault))?
                    .iter()
                    .copied()
                    .map(Feature::present)
                    .collect()
            }
        };
        let input = Input::sequence(stem.iter().copied(), features);
        let is_regular = match cell(class).to_lowercase().trim_end_matches('s') {
            "regular" | "reg" | "weak" => true,
            "irregular" | "irreg" | "strong" => false,
            _ => regularity.holds(&input, &form),
        };
        let response = Response {
            participant: participant
                .map(|_| required(participant, "participant"))
                .transpose()?
                .map(|name| participants.insert_full(name.into_owned()).0 as u32),
            rating: number(rating, 0, f64::INFINITY)?,
            // A participant's row without any number is one production.
            count: if has_numbers { number(count, 1, MOST_FREQUENCY)? } else { Some(1.0) },
            rate: number(rate, 2, 1.0)?,
        };
        let (name, condition) = (schema.show(&form).replace(' ', ""), cell(condition).into_owned());
        let key = (input.clone(), form.clone(), condition.clone());
        wugs.entry(key)
            .or_insert(Wug { input, form, name, is_regular, condition, responses: Vec::new() })
            .responses
            .push(response);
        Ok(())
    })?;
    let wugs = wugs.into_values().collect_vec();
    if wugs.is_empty() {
        return Err(Error::in_file(&file.name, "the file holds no judgement"));
    }
    Ok(wugs)
}
