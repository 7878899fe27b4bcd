//! The layers that the inflecting networks are built from.

use std::cmp::Reverse;

use anyhow::Result;
use burn::Tensor;
use burn::module::Module;
use itertools::Itertools;
use rand::Rng;
use wugbench_datasets::Generator;

use super::batch::Steps;
use super::inflection::{Alphabet, UNKNOWN, Word};
use super::{Initialiser, Links, Matrix, Ops, Signal, Weights};

/// Dropout in training, and nothing outside it.
pub(crate) struct Noise<'a>(pub Option<(&'a mut Generator, f64)>);

impl Noise<'_> {
    /// A random byte for each of `count` things, and the limit below which one is dropped, at `share`
    /// of the rate.
    fn draw(&mut self, count: usize, share: f64) -> Option<(Vec<u8>, u8)> {
        let (random, rate) = self.0.as_mut().filter(|(_, rate)| *rate > 0.0)?;
        let mut bytes = vec![0; count];
        random.fill_bytes(&mut bytes);
        Some((bytes, (256.0 * *rate * share) as u8))
    }

    pub fn drop_out(&mut self, ops: &dyn Ops, x: Signal) -> Signal {
        let Some((bytes, below)) = self.draw(x.shape().iter().product(), 1.0) else { return x };
        ops.drop_out(x, bytes, below)
    }

    /// Now and then hides a letter, so that the network learns what to do with an unknown one.
    fn hide(&mut self, letters: &mut [u32]) {
        const SHARE: f64 = 0.1;
        let Some((bytes, below)) = self.draw(letters.len(), SHARE) else { return };
        let hidden =
            letters.iter_mut().zip(bytes).filter(|(letter, byte)| *byte < below && **letter > UNKNOWN);
        hidden.for_each(|(letter, _)| *letter = UNKNOWN);
    }
}

#[derive(Module, Debug)]
pub(crate) struct Dense {
    weights: Weights,
    bias: Weights,
}

impl Dense {
    pub fn new(inputs: usize, outputs: usize, initialiser: &mut Initialiser) -> Result<Self> {
        Ok(Self {
            weights: initialiser.for_fan_in(inputs, outputs)?,
            bias: initialiser.scaled(1, outputs, 0.0)?,
        })
    }

    pub fn forward(&self, ops: &dyn Ops, x: Signal) -> Signal {
        ops.linear(x, &self.weights, &self.bias)
    }
}

/// One direction of one LSTM layer.
#[derive(Module, Debug)]
pub(crate) struct Lstm {
    input_to_gates: Dense,
    hidden_to_gates: Weights,
}

impl Lstm {
    pub fn new(inputs: usize, hidden: usize, initialiser: &mut Initialiser) -> Result<Self> {
        Ok(Self {
            input_to_gates: Dense::new(inputs, 4 * hidden, initialiser)?,
            hidden_to_gates: initialiser.for_fan_in(hidden, 4 * hidden)?,
        })
    }

    /// The hidden layer and the cells of each row. `start` has those before the first step.
    pub fn forward(
        &self,
        ops: &dyn Ops,
        x: Signal,
        steps: &Steps,
        start: Option<[Matrix; 2]>,
    ) -> (Signal, Matrix) {
        ops.lstm(self.input_to_gates.forward(ops, x), &self.hidden_to_gates, steps, start)
    }

    /// LSTMs for [`Self::stack`], of which the first reads `inputs` units.
    pub fn layers(
        count: usize,
        inputs: usize,
        hidden: usize,
        initialiser: &mut Initialiser,
    ) -> Result<Vec<Self>> {
        (0..count)
            .map(|layer| Self::new(if layer == 0 { inputs } else { hidden }, hidden, initialiser))
            .collect()
    }

    /// Runs LSTMs one on top of another, from their `state` if they have one, and replaces it.
    pub fn stack(
        lstms: &[Self],
        ops: &dyn Ops,
        mut x: Signal,
        steps: &Steps,
        state: &mut Vec<[Matrix; 2]>,
        noise: &mut Noise,
    ) -> Signal {
        let mut starts = std::mem::take(state).into_iter();
        for lstm in lstms {
            let (hidden, memory) = lstm.forward(ops, noise.drop_out(ops, x), steps, starts.next());
            state.push([hidden.values().into_owned(), memory]);
            x = hidden;
        }
        x
    }
}

/// Lemmas as an encoder has read them.
pub(crate) struct Encoded {
    /// One row for each letter, edges included, word after word. Shape: letters by twice hidden.
    pub letters: Tensor<2>,
    /// The first row of each word.
    pub starts: Vec<usize>,
    /// The sum of each word's tag embeddings. Shape: words by embedding.
    pub tags: Tensor<2>,
}

/// Bidirectional LSTMs over a lemma's letters, each of which also carries the wanted tags.
#[derive(Module, Debug)]
pub(crate) struct Encoder {
    letters: Weights,
    tags: Weights,
    /// The forward and the backward LSTM of each layer.
    lstms: Vec<Lstm>,
}

impl Encoder {
    pub fn new(
        alphabet: &Alphabet,
        [embedding, hidden, layers]: [usize; 3],
        initialiser: &mut Initialiser,
    ) -> Result<Self> {
        let inputs = |lstm: usize| if lstm < 2 { embedding } else { 2 * hidden };
        Ok(Self {
            letters: initialiser.weights(alphabet.letter_units(), embedding)?,
            tags: initialiser.scaled(alphabet.tag_units(), embedding, 0.5)?,
            lstms: (0..2 * layers).map(|lstm| Lstm::new(inputs(lstm), hidden, initialiser)).try_collect()?,
        })
    }

    pub fn forward(&self, ops: &dyn Ops, words: &[&Word], noise: &mut Noise) -> Encoded {
        let starts = words
            .iter()
            .scan(0, |next, word| Some(std::mem::replace(next, *next + word.letters.len())))
            .collect_vec();
        let tags = words
            .iter()
            .enumerate()
            .flat_map(|(row, word)| word.tags.iter().map(move |&tag| (row, tag as usize, 1.0)));
        let tags = ops.sum_rows(&self.tags, &Links::new(words.len(), tags), None).tensor();
        let mut letters = words.iter().flat_map(|word| word.letters.iter().copied()).collect_vec();
        noise.hide(&mut letters);
        let word_of_letter =
            words.iter().enumerate().flat_map(|(index, word)| word.letters.iter().map(move |_| index));
        let mut layer =
            ops.sum_rows(&self.letters, &Links::picking(letters.iter().map(|&letter| letter as usize)), None)
                + ops.gather(tags.clone().into(), &Links::picking(word_of_letter));

        // An LSTM wants its rows step by step, with the longest words first.
        let longest_first =
            (0..words.len()).sorted_by_key(|&word| Reverse(words[word].letters.len())).collect_vec();
        let steps =
            Steps::of_lengths(&longest_first.iter().map(|&word| words[word].letters.len()).collect_vec());
        let packings = [false, true].map(|backwards| {
            let row = |(step, word): (usize, usize)| {
                let word = longest_first[word];
                starts[word] + if backwards { words[word].letters.len() - 1 - step } else { step }
            };
            Links::picking(steps.places().map(row))
        });
        for pair in self.lstms.chunks(2) {
            let input = noise.drop_out(ops, layer).tensor();
            let read = |(lstm, packing): (&Lstm, &Links)| {
                let (hidden, _) = lstm.forward(ops, ops.gather(input.clone().into(), packing), &steps, None);
                ops.gather(hidden, &packing.reversed(letters.len())).tensor()
            };
            layer = Tensor::cat(pair.iter().zip(&packings).map(read).collect(), 1).into();
        }
        Encoded { letters: layer.tensor(), starts, tags }
    }
}
