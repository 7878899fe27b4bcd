//! Lesions of any burn module. A pathway is one of its matrices, and has the name of that field.

use anyhow::Result;
use burn::Tensor;
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use itertools::Itertools;
use rand::RngExt;
use wugbench_datasets::Generator;

use super::storage;
use crate::{Damage, Lesion, Unsupported};

pub(crate) fn pathways(network: &impl Module) -> Vec<String> {
    #[derive(Default)]
    struct Names {
        field: String,
        found: Vec<String>,
    }
    impl ModuleVisitor for Names {
        fn enter_module(&mut self, name: &str, _: &str) {
            name.clone_into(&mut self.field);
        }

        fn visit_float<const D: usize>(&mut self, _: &Param<Tensor<D>>) {
            self.found.extend(self.field.contains("_to_").then(|| self.field.clone()));
        }
    }
    let mut names = Names::default();
    network.visit(&mut names);
    names.found
}

pub(crate) fn damaged<M: Module>(network: &M, lesion: &Lesion, random: &mut Generator) -> Result<M> {
    if !pathways(network).contains(&lesion.pathway) {
        return Err(Unsupported::error(format!("this network has no pathway `{}`", lesion.pathway)));
    }
    Ok(network.clone().map(&mut Surgeon { lesion, random, is_inside: false }))
}

struct Surgeon<'a> {
    lesion: &'a Lesion,
    random: &'a mut Generator,
    is_inside: bool,
}

impl ModuleMapper for Surgeon<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.is_inside |= name == self.lesion.pathway;
    }

    fn exit_module(&mut self, name: &str, _: &str) {
        self.is_inside &= name != self.lesion.pathway;
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        if !self.is_inside {
            return param;
        }
        Param::from_tensor(storage::update(param.val(), |weights| {
            let (least, most) = weights.iter().copied().minmax().into_option().unwrap_or_default();
            for weight in weights {
                if self.random.random_bool(self.lesion.share) {
                    *weight = match self.lesion.damage {
                        Damage::Zero => 0.0,
                        Damage::Random => least + (most - least) * self.random.random::<f32>(),
                    };
                }
            }
        }))
    }
}
