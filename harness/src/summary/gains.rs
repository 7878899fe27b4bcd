//! What classes of words add, split into structure and meaning as by Krymolowski and Roth (1998).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Control, Knowledge, Representation};

use super::comparison::{Comparison, compare};
use super::group::Group;

/// Differences between the representations of one learner. None is adjusted for the others.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gain {
    /// The real classes against lemmas: the sum of the next two.
    pub total: Comparison,
    /// The permuted classes against lemmas.
    pub structure: Comparison,
    /// The real classes against the permuted ones.
    pub meaning: Comparison,
    /// Uniform random classes against lemmas.
    pub uniform: Option<Comparison>,
}

pub(super) fn gains(groups: &[Group]) -> Vec<Gain> {
    let gain = |real: &Group| {
        let Representation::Knowledge(knowledge @ Knowledge { control: None, .. }) =
            real.subject.representation
        else {
            return None;
        };
        let learner = real.subject.label.strip_suffix(&knowledge.to_string())?;
        let under = |representation: Representation| {
            groups.iter().find(|other| other.subject.label == format!("{learner}{representation}"))
        };
        let control =
            |control| under(Representation::Knowledge(Knowledge { control: Some(control), ..knowledge }));
        let (lemmas, permuted) = (under(Representation::Lemmas)?, control(Control::Permuted)?);
        Some(Gain {
            total: compare(real, lemmas)?,
            structure: compare(permuted, lemmas)?,
            meaning: compare(real, permuted)?,
            uniform: control(Control::Uniform).and_then(|uniform| compare(uniform, lemmas)),
        })
    };
    groups.iter().filter_map(gain).collect()
}
