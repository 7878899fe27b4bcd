//! Holte's 1R: answer from the one input position that predicts best.

use std::collections::BTreeMap;

use wugbench::datasets::{Answer, Input, Symbol};
use wugbench::learners::{FitContext, Learner, Model, Result, TrainSet};

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct OneRule {
    /// A symbol gets a rule only if its commonest answer occurs more often than this.
    support: usize,
}

struct Rules {
    position: usize,
    answers: BTreeMap<Option<Symbol>, Answer>,
    otherwise: Answer,
}

impl Learner for OneRule {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let rules_at = |position| {
            let mut counts: BTreeMap<_, BTreeMap<&Answer, usize>> = BTreeMap::new();
            for (input, target) in train.inputs.iter().zip(&train.targets) {
                *counts.entry(input.symbols().nth(position)).or_default().entry(target).or_default() += 1;
            }
            let (mut right, mut answers) = (0, BTreeMap::new());
            for (symbol, counts) in counts {
                let commonest = counts.into_iter().max_by_key(|&(_, count)| count);
                if let Some((answer, count)) = commonest.filter(|&(_, count)| count > self.support) {
                    right += count;
                    answers.insert(symbol, answer.clone());
                }
            }
            (right, Rules { position, answers, otherwise: train.targets[0].clone() })
        };
        let positions = train.inputs.iter().map(|input| input.bindings.len()).max().unwrap_or(0);
        let best = (0..=positions).map(rules_at).max_by_key(|(right, _)| *right);
        Ok(Box::new(best.expect("there is a position").1))
    }
}

impl Model for Rules {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Answer>> {
        let rule = |input: &Input| self.answers.get(&input.symbols().nth(self.position));
        Ok(inputs.iter().map(|input| rule(input).unwrap_or(&self.otherwise).clone()).collect())
    }
}
