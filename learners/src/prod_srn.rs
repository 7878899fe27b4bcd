//! The production simple recurrent network of Chang (2002).
//!
//! ```text
//! cword, message, context -> hidden -> word
//! ```
//!
//! Each role-concept pair is a unit of the static message. So the network must learn *dog as agent*
//! and *dog as goal* apart, which is why it generalises poorly.

use anyhow::Result;
use burn::module::Module;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::neural::{
    self, Batch, Context, Feedback, Initialiser, Network, Ops, Output, Recipe, Recurrence, Sizes, Weights,
};
use crate::{FitContext, Learner, Model, TrainSet};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProdSrn {
    #[serde(flatten)]
    pub layers: Layers,
    #[serde(flatten)]
    pub recipe: Recipe,
    #[serde(flatten)]
    pub feedback: Feedback,
}

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Layers {
    /// Units in the hidden and context layers.
    #[default(32)]
    #[schemars(range(min = 1, max = 4096))]
    pub hidden: usize,
    /// Whether to back-propagate through time. Elman's and Chang's networks do not.
    pub through_time: bool,
}

#[derive(Module, Debug)]
pub(crate) struct ProdSrnNetwork {
    cword_to_hidden: Weights,
    /// The role-concept pairs, the event semantics, and last a unit that is always on: the bias.
    message_to_hidden: Weights,
    context_to_hidden: Weights,
    hidden_to_word: Weights,
    word_bias: Weights,
    pairs: usize,
    events: usize,
}

impl Network for ProdSrnNetwork {
    type Layers = Layers;

    fn new(layers: &Layers, sizes: Sizes, initialiser: &mut Initialiser) -> Result<Self> {
        Ok(Self {
            cword_to_hidden: initialiser.weights(sizes.words, layers.hidden)?,
            message_to_hidden: initialiser.weights(sizes.pairs + sizes.events + 1, layers.hidden)?,
            context_to_hidden: initialiser.weights(layers.hidden, layers.hidden)?,
            hidden_to_word: initialiser.weights(layers.hidden, sizes.words)?,
            word_bias: initialiser.weights(1, sizes.words)?,
            pairs: sizes.pairs,
            events: sizes.events,
        })
    }

    fn forward(&self, layers: &Layers, ops: &dyn Ops, batch: &Batch) -> Output {
        let message = batch.per_message(|message| {
            let events = message.events.iter().map(|&(event, weight)| (self.pairs as u32 + event, weight));
            message.pairs.iter().copied().chain(events).chain([((self.pairs + self.events) as u32, 1.0)])
        });
        let hidden = ops.recur(Recurrence {
            drive: ops.sum_rows(&self.cword_to_hidden, &batch.cword(), None), // [rows, hidden]
            steady: Some(ops.sum_rows(&self.message_to_hidden, &message, None)), // [sentences, hidden]
            context_to_hidden: &self.context_to_hidden,
            first_context: batch.context(layers.hidden),
            steps: &batch.steps,
            context: Context::copied(layers.through_time),
        });
        let carried = vec![hidden.values().into_owned()];
        let word = ops.linear(hidden, &self.hidden_to_word, &self.word_bias); // [rows, words]
        Output { word, own_loss: None, carried, roles: None }
    }
}

impl Learner for ProdSrn {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        neural::fit::<ProdSrnNetwork>(&self.layers, &self.recipe, self.feedback, train, context)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        neural::load::<ProdSrnNetwork>(saved)
    }

    fn pathways(&self) -> Vec<String> {
        neural::pathways_of::<ProdSrnNetwork>(&self.layers)
    }
}
