//! The connections that a batch's messages set up between roles and concepts.
//!
//! A *slot* is the unit of one concept in one row. In Chang's network every concept has one, and
//! rests at a low level unless its role is on. With a large lexicon only the bound concepts do, so
//! that a step costs the size of the message.

use itertools::Itertools;

use crate::neural::{Batch, Bound, Links, Matrix, Message, Ops, Signal, Sizes, Weights};

/// The weight of a binding between a role and a concept.
const BINDING: f32 = 6.0;

pub(super) struct Wiring<'a> {
    ops: &'a dyn Ops,
    batch: &'a Batch<'a>,
    sizes: Sizes,
    /// The row and the concept of each slot; `None` where every concept has a slot in every row.
    bound_slots: Option<Vec<(usize, usize)>>,
    slot_to_role: Links,
}

impl<'a> Wiring<'a> {
    pub fn new(ops: &'a dyn Ops, batch: &'a Batch, sizes: Sizes, is_dense: bool) -> Self {
        let (mut slots, mut bindings) = (Vec::new(), Vec::new());
        for (row, message) in batch.row_messages().enumerate() {
            let slot = |listed: usize| match is_dense {
                true => row * sizes.concepts + message.concepts[listed] as usize,
                false => slots.len() + listed,
            };
            let bind = |bound: &Bound| {
                (
                    row * sizes.roles + bound.role as usize,
                    slot(bound.concept as usize),
                    BINDING * bound.weight,
                )
            };
            bindings.extend(message.bindings.iter().map(bind));
            slots.extend(
                message.concepts.iter().filter(|_| !is_dense).map(|&concept| (row, concept as usize)),
            );
        }
        let slot_to_role = Links::new(batch.rows() * sizes.roles, bindings.into_iter());
        Self { ops, batch, sizes, bound_slots: (!is_dense).then_some(slots), slot_to_role }
    }

    pub fn cword_to_slots(&self, weights: &Weights) -> Signal {
        let Some(slots) = &self.bound_slots else {
            return self.ops.sum_rows(weights, &self.batch.cword(), None);
        };
        let pair = |&(row, concept): &(usize, usize)| {
            self.batch.previous_words[row] as usize * self.sizes.concepts + concept
        };
        self.ops.sum_rows(weights, &Links::picking(slots.iter().map(pair)), None)
    }

    pub fn slots_to_roles(&self, cwhat: Signal) -> Signal {
        self.ops.bind(cwhat, &self.slot_to_role, self.sizes.roles)
    }

    pub fn roles_to_slots(&self, r#where: Signal) -> Signal {
        let concepts = self.sizes.concepts;
        let (slots, columns) = self
            .bound_slots
            .as_ref()
            .map_or((self.batch.rows() * concepts, concepts), |slots| (slots.len(), 1));
        self.ops.bind(r#where, &self.slot_to_role.reversed(slots), columns)
    }

    /// Adds the input from `what` to the rest of the words' input.
    pub fn slots_to_words(&self, what: Signal, weights: &Weights, rest: Signal) -> Signal {
        let Some(slots) = &self.bound_slots else { return self.ops.add_linear(rest, what, weights) };
        let links = Links::new(self.batch.rows(), slots.iter().map(|&(row, concept)| (row, concept, 1.0)));
        rest + self.ops.sum_rows(weights, &links, Some(what))
    }

    /// The slots of each row from the second step on, as they were one step earlier.
    pub fn one_step_earlier(&self, what: &Matrix) -> Vec<f32> {
        let count = |message: &&Message| {
            if self.bound_slots.is_some() { message.concepts.len() } else { self.sizes.concepts }
        };
        let slots_of = |sentences: usize| self.batch.messages[..sentences].iter().map(count).sum::<usize>();
        let (mut earlier, mut start) = (Vec::with_capacity(what.len()), 0);
        for (step, next) in self.batch.steps.iter().tuple_windows() {
            earlier.extend_from_slice(&what[start..start + slots_of(next.len())]);
            start += slots_of(step.len());
        }
        earlier
    }
}
