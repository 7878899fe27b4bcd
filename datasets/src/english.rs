//! What the past-tense task knows of English sounds, in its one-character phoneme code.

mod ipa;
mod spelling;

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::read::{File, read_lexicon};
use crate::schema::named_enum;
use crate::{Answer, Example, Lexicon, Symbol};
pub use ipa::{read_phonemes, to_ipa, word_to_ipa};
pub use spelling::{pronounce, sound_out};

const VOWELS: &str = "a&6O13EReIio2Uu";
/// Those after which the regular suffix is voiceless too.
const VOICELESS: &str = "pkfTsSC";

fn is_among(phoneme: Symbol, phonemes: &str) -> bool {
    phoneme.name().len() == 1 && phonemes.contains(phoneme.name())
}

pub fn is_vowel(phoneme: Symbol) -> bool {
    is_among(phoneme, VOWELS)
}

/// The stem with the regular suffix.
pub fn regular_past(stem: &[Symbol]) -> Vec<Symbol> {
    let suffix: &[&str] = match stem.last() {
        Some(&last) if is_among(last, "td") => &["I", "d"],
        Some(&last) if is_among(last, VOICELESS) => &["t"],
        _ => &["d"],
    };
    stem.iter().copied().chain(suffix.iter().map(|&phoneme| Symbol::new(phoneme))).collect()
}

/// The suffix of *wanted* is also transcribed with a schwa. The training verbs never have it so.
pub(crate) fn with_usual_suffix_vowel(stem: &[Symbol], form: Answer) -> Answer {
    let regular = regular_past(stem);
    if regular.len() == form.len() && form.strip_prefix(stem) == Some(&["6", "d"].map(Symbol::new)) {
        regular.into()
    } else {
        form
    }
}

/// The phonological features of each phoneme. The table is model-labelled.
pub fn features() -> &'static Lexicon {
    static FEATURES: LazyLock<Lexicon> = LazyLock::new(|| {
        let file = File::new("features.tsv", include_bytes!("../data/verbs/features.tsv").into());
        read_lexicon(&file).expect("the embedded features are valid").into_iter().collect()
    });
    &FEATURES
}

named_enum! {
    /// The types of answer in Table 2 of Ling, Cherwenka and Marinov (1993), who do not define
    /// them. Here an answer has the first type that fits.
    #[derive(PartialOrd, Ord)]
    pub enum AnswerType {
        Correct,
        /// An irregular verb's stem or past, with the regular suffix.
        Regularised,
        /// The stem.
        NoChange,
        /// It has a blank, no vowel, or a pair of neighbours that no English verb has; or it is over
        /// two edits from the stem, from the past and from the regular past.
        Impossible,
        /// Its consonants are those of the stem, the past or the regular past.
        VowelChange,
        /// Anything else.
        ConsonantChange,
    }
}

/// Each pair of neighbouring phonemes, with the blank for a word's edge.
fn neighbours(word: &[Symbol]) -> impl Iterator<Item = (Symbol, Symbol)> {
    let edge = || [Symbol::BLANK].into_iter();
    edge().chain(word.iter().copied()).chain(edge()).tuple_windows()
}

static ATTESTED: LazyLock<FxHashSet<(Symbol, Symbol)>> = LazyLock::new(|| {
    let verbs = crate::tasks::lexicon(false).expect("the embedded verbs are valid").1;
    let forms = verbs.iter().flat_map(|verb| [verb.input.symbols().collect(), verb.target.to_vec()]);
    forms.flat_map(|form| neighbours(&form).collect_vec()).collect()
});

impl AnswerType {
    pub fn of(verb: &Example, answer: &[Symbol]) -> Self {
        if *verb.target == *answer {
            return Self::Correct;
        }
        let (stem, past, answer) =
            (verb.input.symbols().collect_vec(), verb.target.to_vec(), answer.to_vec());
        let regular = regular_past(&stem);
        let models = [&stem, &past, &regular];
        let consonants =
            |word: &[Symbol]| word.iter().copied().filter(|&phoneme| !is_vowel(phoneme)).collect_vec();
        let is_strange = |pair| !ATTESTED.contains(&pair) && !neighbours(&regular).contains(&pair);
        if past != regular && (answer == regular || answer == regular_past(&past)) {
            Self::Regularised
        } else if answer == stem {
            Self::NoChange
        } else if answer.contains(&Symbol::BLANK)
            || consonants(&answer).len() == answer.len()
            || neighbours(&answer).any(is_strange)
            || models.iter().all(|model| strsim::generic_levenshtein(*model, &answer) > 2)
        {
            Self::Impossible
        } else if models.iter().any(|model| consonants(model) == consonants(&answer)) {
            Self::VowelChange
        } else {
            Self::ConsonantChange
        }
    }
}
