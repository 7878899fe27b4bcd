//! The dual-path network of Chang (2002), and the two variants that he compares it with.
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

mod wiring;

use anyhow::Result;
use burn::module::Module;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::neural::{
    self, Batch, Context, Feedback, Initialiser, Links, Network, Ops, Output, Recipe, Recurrence, Sizes,
    Weights,
};
use crate::{FitContext, Learner, Model, TrainSet};
use wiring::Wiring;

/// The fixed bias of `what` and `cwhat`, which keeps a concept off until its role is on.
const CONCEPT_BIAS: f32 = -3.0;

/// The options of all three networks.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Paths<const HAS_EVENTS: bool, const IS_LINKED: bool> {
    #[serde(flatten)]
    pub layers: Layers,
    #[serde(flatten)]
    pub recipe: Recipe,
    #[serde(flatten)]
    pub feedback: Feedback,
}

pub type DualPath = Paths<true, false>;
/// Lacks the event semantics.
pub type NoEventSemantics = Paths<false, false>;
/// Links `hidden` to `what`, and so lets the two paths mix.
pub type LinkedPath = Paths<true, true>;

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
    /// With up to this many concepts, each has a `what` unit, as in Chang's network. With more, only
    /// those that the message binds have one, except in `linked-path`.
    #[serde(default)]
    pub dense_up_to: usize,
    /// Whether the event semantics also say which roles are filled.
    pub filled_roles: bool,
    /// Whether to back-propagate through time. Elman's and Chang's networks do not.
    pub through_time: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Design {
    #[serde(flatten)]
    pub layers: Layers,
    #[serde(default)]
    pub lacks_events: bool,
    #[serde(default)]
    pub is_linked: bool,
}

#[derive(Module, Debug)]
pub(crate) struct DualPathNetwork {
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
    hidden_to_what: Option<Weights>,
    #[module(skip)]
    sizes: Sizes,
    is_dense: bool,
}

impl DualPathNetwork {
    fn event_semantics(&self, design: &Design, batch: &Batch) -> Links {
        batch.per_message(|message| {
            let filled = message
                .bindings
                .iter()
                .filter(|_| design.layers.filled_roles)
                .map(|bound| bound.role)
                .dedup();
            let filled = filled.map(|role| (self.sizes.events as u32 + role, 1.0));
            message.events.iter().copied().chain(filled).filter(|_| !design.lacks_events)
        })
    }
}

impl Network for DualPathNetwork {
    type Layers = Design;

    fn new(design: &Design, sizes: Sizes, initialiser: &mut Initialiser) -> Result<Self> {
        let Layers { hidden, compress, dense_up_to, filled_roles, .. } = design.layers;
        let Sizes { roles, concepts, events, words, .. } = sizes;
        let is_dense = concepts <= dense_up_to || design.is_linked;
        Ok(Self {
            // Without resting units, a pair that training never binds would keep its first weight,
            // and not be driven to zero. Each weight is then a row, so that it can be picked out.
            cword_to_cwhat: match is_dense {
                true => initialiser.weights(words, concepts)?,
                false => initialiser.scaled(words * concepts, 1, 0.0)?,
            },
            cword_to_ccompress: initialiser.weights(words, compress)?,
            ccompress_to_hidden: initialiser.weights(compress, hidden)?,
            cwhere_to_hidden: initialiser.weights(roles, hidden)?,
            cwhere2_to_hidden: initialiser.weights(roles, hidden)?,
            events_to_hidden: initialiser.weights(events + if filled_roles { roles } else { 0 }, hidden)?,
            context_to_hidden: initialiser.weights(hidden, hidden)?,
            hidden_bias: initialiser.weights(1, hidden)?,
            hidden_to_where: initialiser.weights(hidden, roles)?,
            where_bias: initialiser.weights(1, roles)?,
            hidden_to_compress: initialiser.weights(hidden, compress)?,
            compress_bias: initialiser.weights(1, compress)?,
            what_to_word: initialiser.weights(concepts, words)?,
            compress_to_word: initialiser.weights(compress, words)?,
            word_bias: initialiser.weights(1, words)?,
            hidden_to_what: design.is_linked.then(|| initialiser.weights(hidden, concepts)).transpose()?,
            sizes,
            is_dense,
        })
    }

    fn forward(&self, design: &Design, ops: &dyn Ops, batch: &Batch) -> Output {
        let wiring = Wiring::new(ops, batch, self.sizes, self.is_dense);

        // Which role did the last word express, and which roles came before it?
        let cwhat_net = wiring.cword_to_slots(&self.cword_to_cwhat).tensor();
        let cwhat = ops.sigmoid(cwhat_net.clone().into(), CONCEPT_BIAS);
        let cwhere = ops.softmax(wiring.slots_to_roles(cwhat)); // [rows, roles]
        let last_roles = cwhere.values().into_owned();
        let cwhere2 = batch.sum_of_earlier(&last_roles, batch.carried.get(1..).unwrap_or_default()); // [rows, roles]
        let ccompress = ops.sigmoid(ops.sum_rows(&self.cword_to_ccompress, &batch.cword(), None), 0.0);

        let drive = ops.linear(ccompress, &self.ccompress_to_hidden, &self.hidden_bias);
        let drive = ops.add_linear(drive, cwhere, &self.cwhere_to_hidden);
        let hidden = ops.recur(Recurrence {
            drive: ops.add_linear(drive, cwhere2.clone().into(), &self.cwhere2_to_hidden), // [rows, hidden]
            steady: Some(ops.sum_rows(&self.events_to_hidden, &self.event_semantics(design, batch), None)),
            context_to_hidden: &self.context_to_hidden,
            first_context: batch.context(design.layers.hidden),
            steps: &batch.steps,
            context: Context::copied(design.layers.through_time),
        });
        let carried = vec![hidden.values().into_owned(), last_roles, cwhere2];
        let hidden = hidden.tensor();

        // One path chooses a role and lets its concepts speak; the other chooses a kind of word.
        let r#where =
            ops.sigmoid(ops.linear(hidden.clone().into(), &self.hidden_to_where, &self.where_bias), 0.0);
        let roles = Some(r#where.values().into_owned());
        let mut what_net = wiring.roles_to_slots(r#where);
        if let Some(link) = &self.hidden_to_what {
            what_net = ops.add_linear(what_net, hidden.clone().into(), link);
        }
        let what = ops.sigmoid(what_net, CONCEPT_BIAS);
        let recalled = wiring.one_step_earlier(&what.values());
        let compress =
            ops.sigmoid(ops.linear(hidden.into(), &self.hidden_to_compress, &self.compress_bias), 0.0);
        let word = ops.linear(compress, &self.compress_to_word, &self.word_bias);
        let word = wiring.slots_to_words(what, &self.what_to_word, word); // [rows, words]

        // `cwhat` learns to recall the concepts that were active when its word was said.
        let own_loss = (!recalled.is_empty())
            .then(|| ops.binary_cross_entropy(cwhat_net.into(), CONCEPT_BIAS, recalled));
        Output { word, own_loss, carried, roles }
    }
}

impl<const HAS_EVENTS: bool, const IS_LINKED: bool> Paths<HAS_EVENTS, IS_LINKED> {
    fn design(&self) -> Design {
        let mut layers = self.layers.clone();
        if self.feedback.heard.is_some() {
            // Several words are active at once, which only the dense wiring can take.
            layers.dense_up_to = usize::MAX;
        }
        Design { layers, lacks_events: !HAS_EVENTS, is_linked: IS_LINKED }
    }
}

impl<const HAS_EVENTS: bool, const IS_LINKED: bool> Learner for Paths<HAS_EVENTS, IS_LINKED> {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        neural::fit::<DualPathNetwork>(&self.design(), &self.recipe, self.feedback, train, context)
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        neural::load::<DualPathNetwork>(saved)
    }

    fn pathways(&self) -> Vec<String> {
        neural::pathways_of::<DualPathNetwork>(&self.design())
    }
}
