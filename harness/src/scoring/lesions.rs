//! What a model gets wrong after a lesion.

use anyhow::Result;
use itertools::Itertools;
use wugbench_datasets::{Answer, Example, Generator, Part, Symbol};
use wugbench_learners::{Examples, Lesion, Model, Unsupported};

use super::share_of_outputs;
use crate::cell::Lesioned;
use crate::evaluate::predict;
use crate::statistics::mean;

/// Each lesion is made this many times, and tried on this many test examples.
const MASKS: usize = 10;
const EXAMPLES: usize = 500;

/// The answers of each damaged copy in turn. `None` if the model lacks the pathway.
pub fn answers(
    model: &dyn Model,
    lesion: &Lesion,
    test: &Part,
    random: &mut Generator,
) -> Result<Option<Vec<Answer>>> {
    let (inputs, mut answers) = (Examples::new(test.iter().take(EXAMPLES)).inputs, Vec::new());
    for _ in 0..MASKS {
        match model.lesioned(lesion, random) {
            Err(error) if error.is::<Unsupported>() => return Ok(None),
            damaged => answers.extend(predict(&*damaged?, &inputs)?),
        }
    }
    Ok(Some(answers))
}

fn examples(test: &Part) -> impl Iterator<Item = &Example> {
    test.iter().take(EXAMPLES).cycle()
}

/// The answers as a cell stores them, without the right ones.
pub fn write(test: &Part, answers: &[Answer]) -> Vec<Option<String>> {
    let write = |(example, answer): (&Example, &Answer)| {
        (example.target != *answer).then(|| test.schema().write_answer(answer))
    };
    examples(test).zip(answers).map(write).collect()
}

/// The inverse of [`write()`].
pub fn read(test: &Part, stored: &[Option<String>]) -> Vec<Answer> {
    let read = |(example, text): (&Example, &Option<String>)| {
        text.as_ref().map_or_else(|| example.target.clone(), |text| test.schema().read_answer(text))
    };
    examples(test).zip(stored).map(read).collect()
}

pub fn score(lesion: &Lesion, test: &Part, answers: &[Answer]) -> Lesioned {
    let (schema, pairs) = (test.schema(), || examples(test).zip(answers));
    let strings = schema.answers_are_strings();
    let words = pairs().filter(|_| strings).flat_map(|(example, answer)| recalled(example, answer));
    let by_class = words.flat_map(|(word, place)| {
        schema.lexicon.classes(word).iter().map(move |class| (class.name, f64::from(place.is_none())))
    });
    let lost = by_class
        .into_group_map()
        .into_iter()
        .filter_map(|(class, losses)| Some((class.to_string(), mean(losses)?)));
    Lesioned {
        lesion: lesion.clone(),
        accuracy: mean(pairs().map(|(example, answer)| f64::from(example.target == *answer)))
            .unwrap_or_default(),
        output_accuracy: mean(
            pairs().filter(|_| !strings).map(|(example, answer)| share_of_outputs(example, answer)),
        ),
        misordered: mean(
            pairs().filter(|_| strings).map(|(example, answer)| f64::from(is_misordered(example, answer))),
        ),
        lost: lost.collect(),
    }
}

/// Each word of the target, and where the answer has it. A word of the answer serves once.
fn recalled(example: &Example, answer: &[Symbol]) -> impl Iterator<Item = (Symbol, Option<usize>)> {
    let mut unused = answer.iter().copied().map(Some).collect_vec();
    example.target.iter().copied().map(move |word| {
        let place = unused.iter().position(|other| *other == Some(word));
        place.into_iter().for_each(|place| unused[place] = None);
        (word, place)
    })
}

/// Whether two words are swapped. Only words that each sentence has once can show it.
fn is_misordered(example: &Example, answer: &[Symbol]) -> bool {
    let only_place =
        |words: &[Symbol], word: &Symbol| words.iter().positions(|other| other == word).exactly_one().ok();
    let unique = example.target.iter().filter(|word| only_place(&example.target, word).is_some());
    !unique.filter_map(|word| only_place(answer, word)).is_sorted()
}

#[test]
fn lost_words_and_swapped_words_are_told_apart() {
    let words = |text: &str| text.split(' ').map(Symbol::new).collect_vec();
    let example = Example::new(Default::default(), words("the dog chase the cat").into());
    let lost = |text| {
        recalled(&example, &words(text)).filter(|(_, place)| place.is_none()).map(|(word, _)| word).join(" ")
    };
    assert_eq!((lost("dog chase the cat").as_str(), lost("the cat chase the dog").as_str()), ("the", ""));
    assert!(!is_misordered(&example, &words("dog chase the cat")));
    assert!(is_misordered(&example, &words("the cat chase the dog")));
}
