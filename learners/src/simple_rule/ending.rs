//! The commonest edit, given a lemma's last symbol and its tags.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::edit::{self, Edit};
use wugbench_datasets::{Answer, Feature, Input, Schema, Symbol};

use super::{Ordered, commonest};
use crate::TrainSet;

/// A set of tags and a last symbol. `None` stands for any.
type Condition = (Option<Arc<[Feature]>>, Option<Symbol>);

#[derive(Serialize, Deserialize)]
pub(super) struct ByEnding {
    #[serde(with = "indexmap::map::serde_seq")]
    edits: Ordered<Condition, Edit>,
}

/// The conditions that an input meets, narrowest first.
fn conditions(input: &Input) -> [Condition; 4] {
    let tags = Some(input.features.clone());
    let last = Some(input.symbols().last().unwrap_or(Symbol::BLANK));
    [(tags.clone(), last), (tags, None), (None, last), (None, None)]
}

impl ByEnding {
    pub fn fit(train: &TrainSet) -> Self {
        let edit =
            |(input, form): (&Input, &Answer)| edit::halves(&input.symbols().collect_vec(), form).concat();
        let edits = train.inputs.iter().zip(&train.targets).map(edit).collect_vec();
        let cases = train
            .inputs
            .iter()
            .zip(&edits)
            .flat_map(|(input, edit)| conditions(input).map(|met| (met, edit)));
        Self {
            edits: commonest(cases).into_iter().map(|(condition, edit)| (condition, edit.clone())).collect(),
        }
    }

    pub fn answer(&self, input: &Input) -> Answer {
        let edit = conditions(input).into_iter().find_map(|condition| self.edits.get(&condition));
        edit::apply(edit.into_iter().flatten(), &input.symbols().collect_vec()).into()
    }

    pub fn explain(&self, schema: &Schema) -> String {
        let mut text = "The commonest edit for each set of tags and last symbol:\n".to_owned();
        for (condition, edit) in &self.edits {
            let (Some(tags), last) = condition else { continue };
            let ending =
                last.map_or("any other ending".to_owned(), |last| format!("-{}", schema.show(&[last])));
            let changes = edit
                .iter()
                .map(|change| format!("[{}] > [{}]", schema.show(&change.from), schema.show(&change.to)));
            let changes =
                if edit.is_empty() { "no change".to_owned() } else { changes.format(", ").to_string() };
            text += &format!("  {}: {changes}\n", format!("{} {ending}", tags.iter().join(";")).trim_start());
        }
        text
    }
}
