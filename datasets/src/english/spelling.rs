//! Pronounces an English verb, real or invented, from its spelling.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Symbol;

/// Letters, what must follow them, and their sound; the first rule that fits decides. In what
/// follows, `#` is the end, `C` a consonant letter, `V` a vowel letter and `F` one of e, i and y.
/// A rule that starts with `^` holds only at the start of a word.
const RULES: &str = "\
    ^kn::n ^wr::r ^gn::n ^wh::w ^y:V:j ^ps::s ^gh::g tion::S6n tch::C dge::J ck::k ch::C sh::S ph::f the:#:D th::T \
    ng:e:nJ ng::N nk::Nk mb:#:m gn:#:n qua:t:kwa qua:sh:kwa qu::kw x::ks c:F:s c::k g:e#:J ze:#:z \
    eigh::e igh::3 ough::O augh::O air::Er are:#:Er ear:C:R ear::Ir eer::Ir ere:#:Ir oar::Or oor::Or ore:#:Or our:#:1R our::Or \
    ire:#:3R ure:#:Ur war::wOr wor::wR ar:V:&r ar::ar or::Or er::R ir::R ur::R \
    ee::i ea::i ie:#:3 ie::i ei::i ai::e ay::e ey::e oa::o oe:#:o oo:k:U oo::u ou::1 ow:#:o ow::1 oi::2 oy::2 \
    au::O aw::O ew::u ue:#:u ui::u uy::3 ye:#:3 al:k:O a:ll:O a:lt:O a:nge:e a:ste#:e i:nd#:3 i:ld#:3 i:gn#:3 o:ld:o o:ll:o o:lt:o \
    a:Ce#:e e:Ce#:i i:Ce#:3 o:Ce#:o u:Ce#:u y:Ce#:3 a:the#:e i:the#:3 o:the#:o o:#:o i:#:i u:#:u a:#:a \
    a::& e::E i::I o::a u::6 y::I j::J";

static KNOWN: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let rows = crate::tasks::VERBS.lines().skip(1);
    rows.filter_map(|row| Some((row.split('\t').next()?, row.split('\t').nth(4)?))).collect()
});

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter)
}

fn fits(context: &str, rest: &str) -> bool {
    let mut letters = rest.chars();
    context.chars().all(|wanted| match (wanted, letters.next()) {
        (_, None) => wanted == '#',
        ('C', Some(letter)) => !is_vowel(letter),
        ('V', Some(letter)) => is_vowel(letter),
        ('F', Some(letter)) => "eiy".contains(letter),
        (_, Some(letter)) => letter == wanted,
    })
}

/// The sounds of a word in lower-case letters, by rule alone. The rules are made for one syllable.
pub fn sound_out(word: &str) -> Vec<Symbol> {
    let (mut sounds, mut rest) = (String::new(), word);
    let first_vowel = word.find(is_vowel).unwrap_or(word.len());
    while let Some(letter) = rest.matches(|_| true).next() {
        let before = &word[..word.len() - rest.len()];
        let rule = |rule: &'static str| {
            let [letters, context, sound] = itertools::Itertools::collect_array(rule.split(':'))?;
            let letters = if before.is_empty() { letters.trim_start_matches('^') } else { letters };
            fits(context, rest.strip_prefix(letters)?).then_some((letters, sound))
        };
        let has_vowel = first_vowel < before.len();
        let (letters, sound) = match rest {
            "e" => (rest, if has_vowel { "" } else { "i" }),
            "y" => (rest, if has_vowel { "i" } else { "3" }),
            "le" if has_vowel && !before.ends_with(is_vowel) => (rest, "6l"),
            _ if before.ends_with(letter) && !letter.contains(is_vowel) => (letter, ""),
            _ => RULES.split_whitespace().find_map(rule).unwrap_or((letter, letter)),
        };
        sounds += sound;
        rest = &rest[letters.len()..];
    }
    super::read_phonemes(&sounds)
}

/// The sounds of a verb in IPA, between slashes, or in ordinary spelling.
pub fn pronounce(written: &str) -> Vec<Symbol> {
    if !written.is_ascii() || written.starts_with(['/', '[']) {
        return super::read_phonemes(written);
    }
    let word = written.to_lowercase().replace(['-', '\''], "");
    KNOWN.get(word.as_str()).map_or_else(|| sound_out(&word), |sounds| super::read_phonemes(sounds))
}
