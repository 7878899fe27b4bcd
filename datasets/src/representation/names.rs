//! The names of representations, in flags and in files.

use std::str::FromStr;
use std::sync::LazyLock;

use itertools::iproduct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Classes, Control, Knowledge, Representation};
use crate::{Error, Result, unknown_name};

/// No noun of WordNet lies deeper.
const MOST_LEVELS: u8 = 19;

const fn real(classes: Classes) -> Representation {
    Representation::Knowledge(Knowledge { classes, all_senses: false, conjoined: false, control: None })
}

impl Representation {
    /// All but the higher levels of hypernyms, and the names that have a `+`.
    pub const ALL: &'static [Self] = &[
        Self::Left,
        Self::RightSuffix,
        Self::CvTemplate,
        Self::Edits,
        Self::Words,
        Self::Lemmas,
        real(Classes::Level(0)),
        real(Classes::Level(1)),
        real(Classes::Hypernyms),
        real(Classes::NounHypernyms),
        real(Classes::Corelex),
        real(Classes::Lists),
        Self::Tags,
        Self::Attributes,
        Self::History,
        Self::Message,
        Self::Columns,
        Self::Native,
    ];
}

impl FromStr for Representation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        static NAMED: LazyLock<Vec<(String, Representation)>> = LazyLock::new(|| {
            let with_suffixes = |representation| match representation {
                Representation::Knowledge(Knowledge { classes, .. }) => {
                    let has_senses = !matches!(classes, Classes::Corelex | Classes::Lists);
                    let controls = [None, Some(Control::Uniform), Some(Control::Permuted)];
                    iproduct!([false, true], [false, true], controls)
                        .filter(|&(all_senses, ..)| has_senses || !all_senses)
                        .map(|(all_senses, conjoined, control)| {
                            Representation::Knowledge(Knowledge { classes, all_senses, conjoined, control })
                        })
                        .collect()
                }
                other => vec![other],
            };
            let levels = (2..=MOST_LEVELS).map(|level| real(Classes::Level(level)));
            let all = Representation::ALL.iter().copied().chain(levels).flat_map(with_suffixes);
            all.map(|representation| (representation.to_string(), representation)).collect()
        });
        let found = NAMED.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        Ok(found.ok_or_else(|| unknown_name("representation", name, NAMED.iter().map(|(name, _)| name)))?.1)
    }
}

impl Serialize for Representation {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Representation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
