//! Codings of a sentence that is to be classified.

use itertools::Itertools;

use crate::text::{Attributes, Token};
use crate::{Binding, Feature, Filler, Input, Symbol};

/// Each name, and each two neighbours.
fn bag(names: &[&str]) -> Vec<Feature> {
    let pairs = names.windows(2).map(|pair| Feature::present(pair.join(" ").as_str()));
    names.iter().map(|&name| Feature::present(name)).chain(pairs).collect()
}

pub(super) fn words(input: &Input) -> Input {
    let words = input.symbols().map(|word| word.name().to_lowercase()).collect_vec();
    Input::new(input.bindings.clone(), bag(&words.iter().map(String::as_str).collect_vec()))
}

pub(super) fn tags(tokens: &[&Token]) -> Input {
    let tag = |tag: Symbol| format!("/{tag}");
    let mut bindings = Vec::new();
    for (place, token) in tokens.iter().enumerate() {
        // The word stands last, where `spa` looks first, and the likeliest tag next to it.
        let tags = token.tags.iter().enumerate().rev();
        let tags = tags.map(|(rank, &name)| Filler::Symbol(Symbol::new(&tag(name)), 1.0 / (rank + 1) as f32));
        bindings.extend(
            tags.chain([Filler::Symbol(token.word, 1.0)])
                .map(|filler| Binding::new(Symbol::position(place), filler)),
        );
    }
    let likeliest = tokens.iter().map(|token| tag(token.tags[0])).collect_vec();
    let with_edges = |names: &mut dyn Iterator<Item = &str>| {
        bag(&["^"].into_iter().chain(names).chain(["$"]).collect_vec())
    };
    let mut features = with_edges(&mut tokens.iter().map(|token| token.word.name()));
    features.extend(with_edges(&mut likeliest.iter().map(String::as_str)));
    let (facts, counts) = Attributes::of(tokens).named();
    let attributes = facts
        .map(|(name, holds)| format!("{name}={holds}"))
        .into_iter()
        .chain(counts.map(|(name, count)| format!("{name}={count}")));
    features.extend(attributes.map(|name| Feature::present(name.as_str())));
    Input::new(bindings, features)
}

pub(super) fn attributes(tokens: &[&Token]) -> Input {
    let (facts, counts) = Attributes::of(tokens).named();
    let facts = facts.map(|(name, holds)| Binding::symbol(name, if holds { "yes" } else { "no" }));
    Input::new(
        [facts, counts.map(|(name, count)| Binding::new(name.into(), Filler::Number(count as f64)))].concat(),
        Vec::new(),
    )
}
