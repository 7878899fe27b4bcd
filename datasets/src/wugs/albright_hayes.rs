//! The verbs and the wug test of Albright and Hayes (2003), in the IPA version of Wilson and Li (2021).

use rustc_hash::FxHashMap;

use super::{Response, Wug};
use crate::read::File;
use crate::tasks::Open;
use crate::{
    Answer, Dataset, Error, Example, Feature, Input, Kind, Lexicon, Result, Schema, Segments, Symbol, english,
};

const STRESS: char = 'ˈ';

/// Each row's cells, by the names of their columns. Both files must have a verb's forms and class.
fn rows(file: &File, also_needed: &str) -> Result<Vec<FxHashMap<String, String>>> {
    let text = file.text()?;
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.starts_with('#') && !line.is_empty());
    let header = lines.next().map_or("", |(_, names)| names);
    let row = |(line, cells): (usize, &str)| {
        let row: FxHashMap<_, _> = header
            .split('\t')
            .zip(cells.split('\t'))
            .map(|(name, cell)| (name.to_owned(), cell.to_owned()))
            .collect();
        match ["lemma_ipa", "past_ipa", "past_type2", also_needed]
            .iter()
            .find(|name| !row.contains_key(**name))
        {
            Some(name) => Err(Error::at(file.name(), line, format!("the column `{name}` is missing"))),
            None => Ok(row),
        }
    };
    lines.map(row).collect()
}

/// The two files differ in the suffix's vowel and in the vowel of *care*. Both get ours.
fn phonemes(ipa: &str, keeps_stress: bool, is_invented: bool) -> Answer {
    let ipa = ipa.replace("eɪ ɹ", "ɛ ɹ");
    let ipa =
        ipa.strip_suffix("ə d").filter(|_| is_invented).map_or(ipa.clone(), |stem| format!("{stem}ɨ d"));
    let phoneme = |segment: &str| {
        let code = *english::read_phonemes(segment).first()?;
        // The invented verbs have one syllable.
        let is_stressed =
            segment.starts_with(STRESS) || (is_invented && english::is_vowel(code) && segment != "ɨ");
        Some(if keeps_stress { stressed(code, is_stressed) } else { code })
    };
    ipa.split(' ').filter_map(phoneme).collect()
}

fn stressed(code: Symbol, is_stressed: bool) -> Symbol {
    Symbol::new(&format!("{}{}", if is_stressed { "ˈ" } else { "" }, english::to_ipa(code.name())))
}

/// The built-in features, with stress as one more.
fn features_with_stress() -> Lexicon {
    let mut entries = Vec::new();
    for (code, features) in english::features().iter() {
        let stresses =
            if english::is_vowel(code) { &[Some("-stress"), Some("+stress")][..] } else { &[None] };
        for &stress in stresses {
            let all = features.iter().copied().chain(stress.map(Feature::present));
            entries.extend(all.map(|feature| (stressed(code, stress == Some("+stress")), feature)));
        }
    }
    entries.into_iter().collect()
}

/// The real verbs are for training. The test part has each invented verb with its regular past.
pub(crate) fn load(open: Open, keeps_stress: bool) -> Result<Dataset> {
    let example = |row: &FxHashMap<String, String>, is_invented| {
        let [stem, past] =
            ["lemma_ipa", "past_ipa"].map(|column| phonemes(&row[column], keeps_stress, is_invented));
        Example::new(Input::sequence(stem.iter().copied(), Vec::new()), past)
    };
    let verb = |row: &FxHashMap<String, String>| Example {
        tags: [Symbol::new(&row["past_type2"])].into(),
        frequency: row["celex_freq"].parse().unwrap_or(0.0),
        ..example(row, false)
    };
    let verbs = rows(&open("CELEXFull_ipa.tsv")?, "celex_freq")?.iter().map(verb).collect();

    let (mut wugs, mut regulars) = (Vec::new(), Vec::new());
    for row in rows(&open("Wug_ipa.tsv")?, "lemma_type")? {
        let number = |column: &str| row.get(column).and_then(|cell| cell.parse().ok());
        let (invented, is_regular) = (example(&row, true), row["past_type2"] == "Regulars");
        // Their analysis has one irregular form for each core verb, and ratings adjusted for phonotactics.
        let is_core =
            row["lemma_type"] != "Peripheral" && number("production_prob_phonotactic_resid").is_some();
        let conditions = [("all 58", "mean_rating")]
            .into_iter()
            .chain(is_core.then_some(("core 41", "mean_rating_phonotactic_adjusted")));
        wugs.extend(conditions.map(|(condition, rating)| Wug {
            input: invented.input.clone(),
            form: invented.target.clone(),
            name: row["past_ipa"].replace(' ', ""),
            is_regular,
            condition: condition.to_owned(),
            responses: vec![Response {
                rating: number(rating),
                rate: number("production_prob"),
                ..Response::default()
            }],
        }));
        regulars.extend(is_regular.then_some(invented));
    }
    let plain = Schema::new(Kind::Inflection, Vec::new());
    let schema = match keeps_stress {
        true => Schema { segments: Segments::Spaces, lexicon: features_with_stress(), ..plain },
        false => Schema { phonemes: true, ..plain },
    };
    let mut data = Dataset::with_parts(schema, verbs, regulars, Vec::new());
    data.wugs = wugs;
    Ok(data)
}
