//! An attention encoder-decoder, the architecture with which Kirov and Cotterell (2018) revisited
//! the past tense.
//!
//! A bidirectional LSTM reads the lemma. A second LSTM writes the form letter by letter, and at
//! each step attends to the letters that its state resembles. Nothing makes it copy: it must learn
//! that too, for each letter.

use anyhow::Result;
use burn::Tensor;
use burn::module::Module;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::Symbol;

use crate::neural::inflection::{self, Alphabet, Decoder, Decoding, Shape};
use crate::neural::layers::{Dense, Lstm, Noise};
use crate::neural::{END, Initialiser, Links, Ops, Recipe, Signal, Weights};
use crate::{FitContext, Learner, Model, TrainSet};

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Seq2Seq {
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    #[default(Recipe::for_inflection())]
    pub recipe: Recipe,
}

/// Its actions are the end, and then the alphabet's letters.
#[derive(Module, Debug)]
struct Writer {
    letters: Weights,
    summary: Dense,
    lstms: Vec<Lstm>,
    combine: Dense,
    to_letter: Dense,
}

impl Decoder for Writer {
    fn new(shape: &Shape, alphabet: &Alphabet, initialiser: &mut Initialiser) -> Result<Self> {
        let (actions, hidden) = (1 + alphabet.letters.len(), 2 * shape.hidden);
        Ok(Self {
            letters: initialiser.weights(actions, shape.embedding)?,
            summary: Dense::new(hidden, shape.embedding, initialiser)?,
            lstms: Lstm::layers(shape.layers, 2 * shape.embedding, hidden, initialiser)?,
            combine: Dense::new(2 * hidden, hidden, initialiser)?,
            to_letter: Dense::new(hidden, actions, initialiser)?,
        })
    }

    fn actions(alphabet: &Alphabet, _: &[Symbol], form: &[Symbol]) -> Option<Vec<u32>> {
        form.iter()
            .map(|letter| Some(1 + alphabet.letters.get_index_of(letter)? as u32))
            .chain([Some(END)])
            .collect()
    }

    fn effect(alphabet: &Alphabet, action: u32, _: Option<Symbol>) -> (Option<Symbol>, bool) {
        (action.checked_sub(1).map(|letter| alphabet.letters[letter as usize]), false)
    }

    fn forward(&self, ops: &dyn Ops, decoding: Decoding, noise: &mut Noise) -> Signal {
        let Decoding { words, encoded, rows, steps, state } = decoding;
        let letters_of = |word: usize| encoded.starts[word]..encoded.starts[word] + words[word].letters.len();
        // Each step sees the tags, and the encodings of the lemma's two edges, which sum it up.
        let edges = (0..words.len()).flat_map(|word| {
            [letters_of(word).start, letters_of(word).end - 1].map(|edge| (word, edge, 1.0))
        });
        let summary = self
            .summary
            .forward(ops, ops.gather(encoded.letters.clone().into(), &Links::new(words.len(), edges)))
            + encoded.tags.clone();
        let summary = ops.gather(summary, &Links::picking(rows.iter().map(|row| row.word))); // [rows, embedding]
        let previous =
            ops.sum_rows(&self.letters, &Links::picking(rows.iter().map(|row| row.previous as usize)), None);
        let hidden = Lstm::stack(
            &self.lstms,
            ops,
            Tensor::cat(vec![previous.tensor(), summary.tensor()], 1).into(),
            steps,
            state,
            noise,
        )
        .tensor();

        let visible = rows
            .iter()
            .enumerate()
            .flat_map(|(index, row)| letters_of(row.word).map(move |letter| (index, letter, 1.0)));
        let attended = ops.attend(
            hidden.clone().into(),
            encoded.letters.clone().into(),
            &Links::new(rows.len(), visible),
        ); // [rows, 2 * hidden]
        let net = self.combine.forward(ops, Tensor::cat(vec![attended.tensor(), hidden], 1).into());
        // tanh x = 2 sigmoid(2x) - 1, and the weights absorb the inner factor.
        let combined = ops.sigmoid(net, 0.0).tensor() * 2.0 - 1.0;
        self.to_letter.forward(ops, noise.drop_out(ops, combined.into()))
    }
}

impl Learner for Seq2Seq {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        inflection::fit::<Writer>(&self.shape, &self.recipe, train, context)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        inflection::load::<Writer>(saved)
    }
}
