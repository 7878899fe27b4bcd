//! The dual-path network of Chang (2002).
//!
//! ```text
//!          cwhat => cwhere, cwhere2            where => what
//! cword ->                           -> hidden ->              -> word
//!          ccompress, events, context          compress
//! ```
//!
//! The message sets the weights `=>` between roles (`where`) and concepts (`what`); they are never
//! learnt. The hidden layer thus orders roles, whatever fills them, and a word learnt in one role
//! can be said in another.
//!
//! Only the concepts that a message binds have `what` and `cwhat` units here. In Chang's network
//! the others rest at one low level; here they are silent. A step so costs the size of the message,
//! and not that of the lexicon.

use anyhow::Result;
use burn::Tensor;
use burn::module::Module;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::neural::{
    self, Batch, Initialiser, Links, Network, Ops, Output, Recipe, Recurrence, Sizes, Weights, storage,
};
use crate::{FitContext, Learner, Model, TrainSet};

/// The weight of a binding between a role and a concept.
const BINDING: f32 = 6.0;
/// The fixed bias of `what` and `cwhat`, which keeps a concept off until its role is on.
const CONCEPT_BIAS: f32 = -3.0;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DualPath {
    #[serde(flatten)]
    pub layers: Layers,
    #[serde(flatten)]
    pub recipe: Recipe,
}

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Layers {
    /// Units in the hidden and context layers.
    #[default(32)]
    #[schemars(range(min = 1, max = 4096))]
    pub hidden: usize,
    /// Units in the compress and ccompress layers.
    #[default(10)]
    #[schemars(range(min = 1, max = 4096))]
    pub compress: usize,
    /// Whether the event semantics also say which roles are filled.
    pub filled_roles: bool,
    /// Whether to back-propagate through time. Elman's and Chang's networks do not.
    pub through_time: bool,
}

#[derive(Module, Debug)]
pub(crate) struct DualPathNetwork {
    /// One row for each word and concept, so that single weights can be picked out.
    cword_to_cwhat: Weights,
    cword_to_ccompress: Weights,
    ccompress_to_hidden: Weights,
    cwhere_to_hidden: Weights,
    cwhere2_to_hidden: Weights,
    /// The event semantics, then one unit for each role being filled.
    events_to_hidden: Weights,
    context_to_hidden: Weights,
    hidden_bias: Weights,
    hidden_to_where: Weights,
    where_bias: Weights,
    hidden_to_compress: Weights,
    compress_bias: Weights,
    what_to_word: Weights,
    compress_to_word: Weights,
    word_bias: Weights,
    roles: usize,
    concepts: usize,
    events: usize,
}

/// The wiring that a batch's messages set up. A *slot* is one bound concept in one row.
struct Wiring {
    cword_to_slot: Links,
    slot_to_role: Links,
    role_to_slot: Links,
    /// From a concept's weights to its row, one link for each slot.
    concept_to_row: Links,
}

impl DualPathNetwork {
    fn wire(&self, batch: &Batch) -> Wiring {
        let (mut slots, mut bindings) = (Vec::new(), Vec::new());
        for (row, message) in batch.row_messages().enumerate() {
            let bind = |bound: &neural::Bound| {
                (
                    row * self.roles + bound.role as usize,
                    slots.len() + bound.concept as usize,
                    BINDING * bound.weight,
                )
            };
            bindings.extend(message.bindings.iter().map(bind));
            slots.extend(message.concepts.iter().map(|&concept| (row, concept as usize)));
        }
        let word_and_concept = |(slot, &(row, concept)): (usize, &(usize, usize))| {
            (slot, batch.previous_words[row] as usize * self.concepts + concept, 1.0)
        };
        let slot_to_role = Links::new(batch.rows() * self.roles, bindings.into_iter());
        Wiring {
            cword_to_slot: Links::new(slots.len(), slots.iter().enumerate().map(word_and_concept)),
            role_to_slot: slot_to_role.reversed(slots.len()),
            slot_to_role,
            concept_to_row: Links::new(batch.rows(), slots.iter().map(|&(row, concept)| (row, concept, 1.0))),
        }
    }

    fn event_semantics(&self, layers: &Layers, batch: &Batch) -> Links {
        batch.per_message(|message| {
            let filled =
                message.bindings.iter().filter(|_| layers.filled_roles).map(|bound| bound.role).dedup();
            message.events.iter().copied().chain(filled.map(|role| (self.events as u32 + role, 1.0)))
        })
    }
}

/// The target of `cwhat` from the second step on: `what` as it was one step earlier.
fn previous_what(what: &Tensor<2>, batch: &Batch) -> Vec<f32> {
    let what = storage::read(what);
    let slots_of = |sentences: usize| {
        batch.messages[..sentences].iter().map(|message| message.concepts.len()).sum::<usize>()
    };
    let (mut targets, mut start) = (Vec::with_capacity(what.len()), 0);
    for (step, next) in batch.steps.iter().tuple_windows() {
        targets.extend_from_slice(&what[start..start + slots_of(next.len())]);
        start += slots_of(step.len());
    }
    targets
}

impl Network for DualPathNetwork {
    type Layers = Layers;

    fn new(layers: &Layers, sizes: Sizes, initialiser: &mut Initialiser) -> Result<Self> {
        let (Layers { hidden, compress, .. }, Sizes { roles, concepts, events, words, .. }) =
            (layers.clone(), sizes);
        Ok(Self {
            // A pair that training never binds keeps its first weight. In Chang's network it would
            // be driven to zero, where its unit matches the resting level of `what`.
            cword_to_cwhat: initialiser.scaled(words * concepts, 1, 0.0)?,
            cword_to_ccompress: initialiser.weights(words, compress)?,
            ccompress_to_hidden: initialiser.weights(compress, hidden)?,
            cwhere_to_hidden: initialiser.weights(roles, hidden)?,
            cwhere2_to_hidden: initialiser.weights(roles, hidden)?,
            events_to_hidden: initialiser
                .weights(events + if layers.filled_roles { roles } else { 0 }, hidden)?,
            context_to_hidden: initialiser.weights(hidden, hidden)?,
            hidden_bias: initialiser.weights(1, hidden)?,
            hidden_to_where: initialiser.weights(hidden, roles)?,
            where_bias: initialiser.weights(1, roles)?,
            hidden_to_compress: initialiser.weights(hidden, compress)?,
            compress_bias: initialiser.weights(1, compress)?,
            what_to_word: initialiser.weights(concepts, words)?,
            compress_to_word: initialiser.weights(compress, words)?,
            word_bias: initialiser.weights(1, words)?,
            roles,
            concepts,
            events,
        })
    }

    fn forward(&self, layers: &Layers, ops: &dyn Ops, batch: &Batch) -> Output {
        let wiring = self.wire(batch);

        // Which role did the last word express, and which roles came before it?
        let cwhat_net = ops.sum_rows(&self.cword_to_cwhat, &wiring.cword_to_slot, None); // [slots, 1]
        let cwhat = ops.sigmoid(cwhat_net.clone(), CONCEPT_BIAS);
        let cwhere = ops.softmax(ops.bind(cwhat, &wiring.slot_to_role, self.roles)); // [rows, roles]
        let so_far = batch.carried.iter().skip(1).cloned().reduce(|cwhere, cwhere2| cwhere + cwhere2);
        let cwhere2 = batch.sum_of_earlier(&cwhere, so_far); // [rows, roles]
        let ccompress = ops.sigmoid(ops.sum_rows(&self.cword_to_ccompress, &batch.cword(), None), 0.0);

        let drive = ops.linear(ccompress, &self.ccompress_to_hidden, self.hidden_bias.val());
        let drive = ops.linear(cwhere.clone(), &self.cwhere_to_hidden, drive);
        let hidden = ops.recur(Recurrence {
            drive: ops.linear(cwhere2.clone(), &self.cwhere2_to_hidden, drive), // [rows, hidden]
            steady: ops.sum_rows(&self.events_to_hidden, &self.event_semantics(layers, batch), None),
            context_to_hidden: &self.context_to_hidden,
            context: batch.context(layers.hidden),
            steps: &batch.steps,
            through_time: layers.through_time,
        });

        // One path chooses a role and lets its concepts speak; the other chooses a kind of word.
        let r#where =
            ops.sigmoid(ops.linear(hidden.clone(), &self.hidden_to_where, self.where_bias.val()), 0.0);
        let what = ops.sigmoid(ops.bind(r#where.clone(), &wiring.role_to_slot, 1), CONCEPT_BIAS); // [slots, 1]
        let compress =
            ops.sigmoid(ops.linear(hidden.clone(), &self.hidden_to_compress, self.compress_bias.val()), 0.0);
        let word = ops.linear(compress, &self.compress_to_word, self.word_bias.val())
            + ops.sum_rows(&self.what_to_word, &wiring.concept_to_row, Some(what.clone())); // [rows, words]

        let targets = previous_what(&what, batch);
        let own_loss =
            (!targets.is_empty()).then(|| ops.binary_cross_entropy(cwhat_net, CONCEPT_BIAS, targets));
        Output { word, own_loss, carried: vec![hidden, cwhere, cwhere2], roles: Some(r#where) }
    }
}

impl Learner for DualPath {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        neural::fit::<DualPathNetwork>(&self.layers, &self.recipe, train, context)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        neural::load::<DualPathNetwork>(saved)
    }
}
