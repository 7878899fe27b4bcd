//! Cuts a sentence into words and marks.

use crate::Symbol;

/// Splits a sentence at spaces, and punctuation and English clitics off the ends of its words.
pub fn tokenise(sentence: &str, drops_final_marks: bool) -> Vec<Symbol> {
    with_tokens(sentence, drops_final_marks, |tokens| tokens.into_iter().map(Symbol::new).collect())
}

/// Hands the same tokens to `take`, as text.
pub(super) fn with_tokens<T>(
    sentence: &str,
    drops_final_marks: bool,
    take: impl FnOnce(Vec<&str>) -> T,
) -> T {
    let straight =
        (!sentence.is_ascii()).then(|| sentence.replace(['‘', '’'], "'").replace(['“', '”', '„'], "\""));
    let mut tokens = Vec::new();
    for chunk in straight.as_deref().unwrap_or(sentence).split_whitespace() {
        let rest = if clitic_start(chunk) == Some(0) { chunk } else { chunk.trim_start_matches(is_mark) };
        let word = rest.trim_end_matches(is_mark);
        let (stem, clitic) = word.split_at(clitic_start(word).unwrap_or(word.len()));
        tokens.extend(chunk[..chunk.len() - rest.len()].matches(|_| true));
        tokens.extend([stem, clitic].into_iter().filter(|part| !part.is_empty()));
        tokens.extend(rest[word.len()..].matches(|_| true));
    }
    while drops_final_marks && tokens.pop_if(|last| ".?!…。？！".contains(*last)).is_some() {}
    take(tokens)
}

fn is_mark(letter: char) -> bool {
    if letter.is_ascii() {
        letter.is_ascii_punctuation()
    } else {
        "¿¡«»…—–、。，？！".contains(letter)
    }
}

fn clitic_start(word: &str) -> Option<usize> {
    let start = |clitic: &str| {
        word.len()
            .checked_sub(clitic.len())
            .filter(|&start| word.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(clitic)))
    };
    ["n't", "'s", "'re", "'ve", "'ll", "'d", "'m"].into_iter().find_map(start)
}
