//! A learner under a representation. From outside, it takes and gives uncoded examples.

use anyhow::Result;
use itertools::Itertools;
use wugbench_datasets::{Answer, Coder, Generator, Input, Representation, Schema};

use crate::{
    Activity, Candidate, Epoch, Examples, Explain, FitContext, Learner, Lesion, Model, Prediction, TrainSet,
    pack, unpack,
};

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

struct Represented {
    inner: Box<dyn Learner>,
    representation: Representation,
    schema: Schema,
}

/// A model of coded examples, or only the coding.
struct Coded<T> {
    inner: T,
    representation: Representation,
    coder: Coder,
    schema: Schema,
}

impl<T> Coded<T> {
    fn inputs(&self, inputs: &[Input]) -> Vec<Input> {
        self.coder.encode(&self.schema, inputs)
    }

    fn answers(&self, inputs: &[Input], answers: &[Answer]) -> Vec<Answer> {
        inputs
            .iter()
            .zip(answers)
            .map(|(input, answer)| self.representation.encode_answer(&self.schema, input, answer))
            .collect()
    }

    fn around(&self, inner: Box<dyn Model>) -> Box<dyn Model> {
        Box::new(Coded {
            inner,
            representation: self.representation,
            coder: self.coder.clone(),
            schema: self.schema.clone(),
        })
    }
}

impl Represented {
    fn coding(&self, coder: Coder) -> Coded<()> {
        Coded { inner: (), representation: self.representation, coder, schema: self.schema.clone() }
    }
}

impl Learner for Represented {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        let coding =
            self.coding(Coder::fit(self.representation, &self.schema, &train.inputs, &mut context.random));
        let encode = |inputs, targets| Examples {
            inputs: coding.inputs(inputs),
            targets: coding.answers(inputs, targets),
        };
        let (examples, validation) = (
            encode(&train.inputs, &train.targets),
            encode(&train.validation.inputs, &train.validation.targets),
        );
        let coded = TrainSet::new(examples, validation, self.representation.coded_schema(&self.schema));
        let inner = FitContext::new(context.random.clone());
        let mut observer = |epoch: &Epoch| {
            context.finish_epoch(&Epoch { model: &|| coding.around((epoch.model)()), ..*epoch })
        };
        let mut inner = inner.observed_by(&mut observer);
        let model = self.inner.fit(&coded, &mut inner)?;
        context.random = inner.random;
        Ok(coding.around(model))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(match Coder::stateless(self.representation) {
            Some(coder) => self.coding(coder).around(self.inner.load(saved)?),
            None => {
                let (coder, saved): (Coder, Vec<u8>) = unpack(saved)?;
                self.coding(coder).around(self.inner.load(&saved)?)
            }
        })
    }
}

impl Model for Coded<Box<dyn Model>> {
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

    fn activity(&self, input: &Input) -> Result<Activity> {
        self.inner.activity(&self.inputs(std::slice::from_ref(input))[0])
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        self.inner.reasons(&Explain { inputs: &self.inputs(request.inputs), ..*request })
    }

    fn lesioned(&self, lesion: &Lesion, random: &mut Generator) -> Result<Box<dyn Model>> {
        Ok(self.around(self.inner.lesioned(lesion, random)?))
    }

    fn save(&self) -> Result<Vec<u8>> {
        let saved = self.inner.save()?;
        if Coder::stateless(self.representation).is_some() { Ok(saved) } else { pack(&(&self.coder, saved)) }
    }
}
