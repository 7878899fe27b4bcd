//! A neural edit transducer with hard monotonic attention, after Makarov and Clematide (2018).
//!
//! A pointer moves through the lemma. At each step an LSTM reads the encoding of the letter under
//! the pointer, the last action and the tags, and then copies that letter, deletes it, inserts a
//! letter, or ends. Since copying is one action for all letters, little data is enough.
//!
//! It is trained on one shortest edit of each pair, and not by imitation learning as theirs is.

use anyhow::Result;
use burn::Tensor;
use burn::module::Module;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::Symbol;
use wugbench_datasets::edit::{Block, align};

use crate::neural::inflection::{self, Alphabet, Decoder, Decoding, Shape};
use crate::neural::layers::{Dense, Lstm, Noise};
use crate::neural::{END, Initialiser, Links, Matrix, Ops, Recipe, Signal, Weights};
use crate::{FitContext, Learner, Model, TrainSet};

const COPY: u32 = 1;
const DELETE: u32 = 2;
/// The action that inserts the alphabet's first letter. The others follow.
const INSERT: u32 = 3;
/// Added to the net input of an action that is not possible.
const BARRED: f32 = -1e4;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Transducer {
    #[serde(flatten)]
    pub shape: Shape,
    #[serde(flatten)]
    #[default(Recipe::for_inflection())]
    pub recipe: Recipe,
}

#[derive(Module, Debug)]
struct Editor {
    actions: Weights,
    lstms: Vec<Lstm>,
    to_action: Dense,
}

impl Decoder for Editor {
    fn new(shape: &Shape, alphabet: &Alphabet, initialiser: &mut Initialiser) -> Result<Self> {
        let (actions, hidden) = (INSERT as usize + alphabet.letters.len(), 2 * shape.hidden);
        Ok(Self {
            actions: initialiser.weights(actions, shape.embedding)?,
            lstms: Lstm::layers(shape.layers, hidden + shape.embedding, hidden, initialiser)?,
            to_action: Dense::new(hidden, actions, initialiser)?,
        })
    }

    fn actions(alphabet: &Alphabet, lemma: &[Symbol], form: &[Symbol]) -> Option<Vec<u32>> {
        let end = Block { in_lemma: lemma.len(), in_form: form.len(), length: 0 };
        let (mut actions, mut read, mut written) = (Vec::new(), 0, 0);
        for block in align(lemma, form).into_iter().chain([end]) {
            actions.extend((read..block.in_lemma).map(|_| DELETE));
            for letter in &form[written..block.in_form] {
                actions.push(INSERT + alphabet.letters.get_index_of(letter)? as u32);
            }
            actions.extend((0..block.length).map(|_| COPY));
            (read, written) = (block.lemma_end(), block.form_end());
        }
        actions.push(END);
        Some(actions)
    }

    fn effect(alphabet: &Alphabet, action: u32, under_pointer: Option<Symbol>) -> (Option<Symbol>, bool) {
        match action {
            END => (None, false),
            COPY => (under_pointer, true),
            DELETE => (None, true),
            insert => (Some(alphabet.letters[(insert - INSERT) as usize]), false),
        }
    }

    fn forward(&self, ops: &dyn Ops, decoding: Decoding, noise: &mut Noise) -> Signal {
        let Decoding { words, encoded, rows, steps, state } = decoding;
        // A word's first row is its left edge.
        let under_pointer = Links::picking(rows.iter().map(|row| encoded.starts[row.word] + 1 + row.pointer));
        let letter = ops.gather(encoded.letters.clone().into(), &under_pointer); // [rows, 2 * hidden]
        let action_and_tags =
            ops.sum_rows(&self.actions, &Links::picking(rows.iter().map(|row| row.previous as usize)), None)
                + ops.gather(encoded.tags.clone().into(), &Links::picking(rows.iter().map(|row| row.word))); // [rows, embedding]
        let input = Tensor::cat(vec![letter.tensor(), action_and_tags.tensor()], 1);
        let hidden = Lstm::stack(&self.lstms, ops, input.into(), steps, state, noise);
        let net = self.to_action.forward(ops, noise.drop_out(ops, hidden)); // [rows, actions]

        let shape = net.shape();
        let mut barred = vec![0.0; shape[0] * shape[1]];
        for (row, barred) in rows.iter().zip(barred.chunks_mut(shape[1])) {
            let impossible: &[u32] =
                if row.pointer < words[row.word].lemma.len() { &[END] } else { &[COPY, DELETE] };
            impossible.iter().for_each(|&action| barred[action as usize] = BARRED);
        }
        net + Matrix::new(barred, shape)
    }
}

impl Learner for Transducer {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        inflection::fit::<Editor>(&self.shape, &self.recipe, train, context)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        inflection::load::<Editor>(saved)
    }
}
