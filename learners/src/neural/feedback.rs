//! Chang's way of feeding a network: the `cword` layer gets the network's own last output, and in
//! most training sentences the right word as well.

use itertools::Itertools;
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::Generator;

use super::beam::{END, select_rows};
use super::network::Network;
use super::{Batch, Links, Matrix, Ops, Signal, kernels};

/// Fainter activations are not fed back, which keeps the layer sparse.
const FAINTEST: f32 = 1e-3;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    /// If set, the network is fed its own last output, as Chang's are, and in this share of the training
    /// sentences the right word too. A word that is not over half active then counts as wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.0, max = 1.0))]
    pub heard: Option<f64>,
}

/// The softmax of the `word` layer. Shape: rows by words.
pub(super) fn activations(net: &Signal) -> Matrix {
    let mut activations = net.values().into_owned();
    let words = activations.columns();
    kernels::softmax(activations.values_mut(), words);
    activations
}

/// The links from active words to each row, the first of which has the number `first_row`.
pub(super) fn links(activations: &Matrix, first_row: usize) -> impl Iterator<Item = (usize, usize, f32)> {
    let words = activations.columns();
    let active = activations.iter().enumerate().filter(|(_, activation)| **activation >= FAINTEST);
    active.map(move |(place, &activation)| (first_row + place / words, place % words, activation))
}

/// The `cword` layer of whole sentences, of which the share `heard` get the right words too.
/// Each step's input depends on the last one's output, so the network runs one step at a time.
pub(super) fn cword<N: Network>(
    (network, layers): (&N, &N::Layers),
    ops: &dyn Ops,
    batch: &Batch,
    heard: f64,
    random: &mut Generator,
) -> Links {
    let hears = Vec::from_fn(batch.messages.len(), |_| random.random_bool(heard));
    let mut all = (0..hears.len()).map(|row| (row, END as usize, 1.0)).collect_vec();
    let mut step = Batch::of_one_step(batch.messages.clone(), vec![END; hears.len()], Vec::new());
    for rows in batch.steps.iter().skip(1) {
        let output = network.forward(layers, ops, &step);
        let going_on = (0..rows.len()).collect_vec();
        let mut fed = select_rows(&activations(&output.word), &going_on);
        let (words, previous) = (fed.columns(), &batch.previous_words[rows.clone()]);
        let values = fed.values_mut();
        for (sentence, &word) in previous.iter().enumerate().filter(|(sentence, _)| hears[*sentence]) {
            values[sentence * words + word as usize] += 1.0;
        }
        all.extend(links(&fed, rows.start));
        let carried = output.carried.iter().map(|layer| select_rows(layer, &going_on)).collect();
        step = Batch::of_one_step(batch.messages[..rows.len()].to_vec(), previous.to_vec(), carried);
        step.fed_back = Some(Links::new(rows.len(), links(&fed, 0)));
    }
    Links::new(batch.rows(), all.into_iter())
}
