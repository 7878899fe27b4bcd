//! The one-character phoneme code, and the IPA in which people read it.

use crate::Symbol;

/// Each code that is not its own IPA letter. It is written as the first of its spellings, and read from any.
const SPELLINGS: [(&str, &[&str]); 23] = [
    ("a", &["ɑ", "ɒ"]),
    ("&", &["æ"]),
    ("6", &["ʌ", "ə"]),
    ("O", &["ɔ"]),
    ("1", &["aʊ"]),
    ("3", &["aɪ"]),
    ("E", &["ɛ"]),
    ("R", &["ɝ", "ɚ", "ɜ"]),
    ("e", &["eɪ"]),
    ("I", &["ɪ", "ɨ"]),
    ("o", &["oʊ", "əʊ"]),
    ("2", &["ɔɪ"]),
    ("U", &["ʊ"]),
    ("C", &["tʃ", "ʧ"]),
    ("J", &["dʒ", "ʤ"]),
    ("S", &["ʃ"]),
    ("Z", &["ʒ"]),
    ("T", &["θ"]),
    ("D", &["ð"]),
    ("N", &["ŋ"]),
    ("r", &["ɹ"]),
    ("g", &["g", "ɡ"]),
    ("l", &["l", "ɫ"]),
];
/// Stress, length, syllable breaks and brackets, which the code lacks.
const MARKS: &str = "ˈˌː./[] ";

/// Anything but a phoneme stays as it is.
pub fn to_ipa(code: &str) -> &str {
    SPELLINGS.iter().find(|(other, _)| *other == code).map_or(code, |(_, spellings)| spellings[0])
}

/// A word in the code, as IPA.
pub fn word_to_ipa(word: &str) -> String {
    word.matches(|_| true).map(to_ipa).collect()
}

/// Reads a word in the code or in IPA. Any other character is a symbol of its own.
pub fn read_phonemes(text: &str) -> Vec<Symbol> {
    let text = text.replace('\u{361}', "");
    let (mut rest, mut phonemes, is_code) = (text.as_str(), Vec::new(), text.is_ascii());
    while let Some(letter) = rest.matches(|_| true).next() {
        let spellings = SPELLINGS
            .iter()
            .take_while(|_| !is_code)
            .flat_map(|(code, spellings)| spellings.iter().map(move |spelling| (*code, *spelling)));
        let fitting = spellings.filter(|(_, spelling)| rest.starts_with(spelling));
        let (code, spelling) = fitting.max_by_key(|(_, spelling)| spelling.len()).unwrap_or((letter, letter));
        phonemes.extend((!MARKS.contains(spelling)).then(|| Symbol::new(code)));
        rest = &rest[spelling.len()..];
    }
    phonemes
}
