//! A learner under a representation. From outside, it takes and gives uncoded examples.

use anyhow::Result;
use itertools::Itertools;
use wugbench_datasets::{Answer, Input, Representation, Schema};

use crate::{Candidate, Epoch, Examples, Explain, FitContext, Learner, Model, Prediction, TrainSet};

/// Makes `learner` see data of this schema under `representation`, and decodes its answers.
pub fn represented(
    learner: Box<dyn Learner>,
    representation: Representation,
    schema: &Schema,
) -> Box<dyn Learner> {
    if representation.is_identity(schema.kind) {
        return learner;
    }
    Box::new(Represented { inner: learner, representation, schema: schema.clone() })
}

struct Represented<T> {
    inner: T,
    representation: Representation,
    schema: Schema,
}

impl<T> Represented<T> {
    fn inputs(&self, inputs: &[Input]) -> Vec<Input> {
        inputs.iter().map(|input| self.representation.encode(&self.schema, input)).collect()
    }

    fn answers(&self, inputs: &[Input], answers: &[Answer]) -> Vec<Answer> {
        inputs
            .iter()
            .zip(answers)
            .map(|(input, answer)| self.representation.encode_answer(&self.schema, input, answer))
            .collect()
    }

    fn around(&self, model: Box<dyn Model>) -> Box<dyn Model> {
        Box::new(Represented {
            inner: model,
            representation: self.representation,
            schema: self.schema.clone(),
        })
    }
}

impl Learner for Represented<Box<dyn Learner>> {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        let encode = |inputs, targets| Examples {
            inputs: self.inputs(inputs),
            targets: self.answers(inputs, targets),
        };
        let (examples, validation) = (
            encode(&train.inputs, &train.targets),
            encode(&train.validation.inputs, &train.validation.targets),
        );
        let coded = TrainSet::new(examples, validation, self.representation.coded_schema(&self.schema));
        let inner = FitContext::new(context.random.clone());
        let mut observer = |epoch: &Epoch| {
            context.finish_epoch(&Epoch { model: &|| self.around((epoch.model)()), ..*epoch })
        };
        Ok(self.around(self.inner.fit(&coded, &mut inner.observed_by(&mut observer))?))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(self.around(self.inner.load(saved)?))
    }
}

impl Model for Represented<Box<dyn Model>> {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        let coded = self.inner.predict(&self.inputs(inputs))?;
        anyhow::ensure!(
            coded.len() == inputs.len(),
            "the model gave {} answers for {} inputs",
            coded.len(),
            inputs.len()
        );
        Ok(inputs
            .iter()
            .zip(coded)
            .map(|(input, coded)| self.representation.decode(&self.schema, input, &coded))
            .collect())
    }

    /// Several codes can decode to one answer. An answer has the score of its usual code, unless
    /// it is the model's own.
    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let (coded_inputs, mut coded) = (self.inputs(inputs), self.answers(inputs, answers));
        for (index, own) in self.inner.predict(&coded_inputs)?.into_iter().enumerate() {
            if self.representation.decode(&self.schema, &inputs[index], &own) == answers[index] {
                coded[index] = own;
            }
        }
        self.inner.score(&coded_inputs, &coded)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let decode = |(input, coded): (&Input, Vec<Candidate>)| {
            let decode = |coded: Candidate| Candidate {
                answer: self.representation.decode(&self.schema, input, &coded.answer),
                ..coded
            };
            coded.into_iter().map(decode).unique_by(|candidate| candidate.answer.clone()).collect()
        };
        Ok(inputs.iter().zip(self.inner.top(&self.inputs(inputs), count)?).map(decode).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        self.inner.explain(&Explain { inputs: &self.inputs(request.inputs), ..*request })
    }

    fn save(&self) -> Result<Vec<u8>> {
        self.inner.save()
    }
}
