//! Damage to one pathway of a trained model.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Damage {
    Zero,
    /// A weight is drawn anew, evenly between the pathway's least and greatest.
    Random,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lesion {
    /// One of [`Learner::pathways`](crate::Learner::pathways).
    pub pathway: String,
    /// Each weight's chance of being damaged.
    pub share: f64,
    pub damage: Damage,
}

/// Reads `PATHWAY:SHARE`, `PATHWAY:SHARE:zero` or `PATHWAY:SHARE:random`.
impl FromStr for Lesion {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (pathway, share, damage) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [pathway, share] | [pathway, share, "zero"] => (pathway, share, Damage::Zero),
            [pathway, share, "random"] => (pathway, share, Damage::Random),
            _ => bail!("a lesion is PATHWAY:SHARE or PATHWAY:SHARE:random, such as what_to_word:0.25"),
        };
        let share = share.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        Ok(Self {
            pathway: pathway.to_owned(),
            share: share.context("a lesion's share lies between 0 and 1")?,
            damage,
        })
    }
}
