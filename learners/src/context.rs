//! What the caller lends a learner while it fits.

use anyhow::Result;
use wugbench_datasets::Generator;

use crate::Model;

/// A finished pass over the training set.
pub struct Epoch<'a> {
    /// Counts from 1.
    pub number: usize,
    pub of: usize,
    /// The mean loss of an example.
    pub loss: f64,
    /// Makes the model as it now stands. It costs nothing unless it is called.
    pub model: &'a dyn Fn() -> Box<dyn Model>,
}

type Observer<'a> = &'a mut dyn FnMut(&Epoch) -> Result<()>;

pub struct FitContext<'a> {
    /// The only source of randomness that a learner may use.
    pub random: Generator,
    observer: Option<Observer<'a>>,
}

impl<'a> FitContext<'a> {
    pub fn new(random: Generator) -> Self {
        Self { random, observer: None }
    }

    /// Shows each epoch to `observer`, which may score the model, or cancel the fit with an error.
    pub fn observed_by(self, observer: Observer<'a>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Reports progress. The observer's time is not charged to the learner.
    pub fn finish_epoch(&mut self, epoch: &Epoch) -> Result<()> {
        self.observer.as_mut().map_or(Ok(()), |observer| observer(epoch))
    }
}
