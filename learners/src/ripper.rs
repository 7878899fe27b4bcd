//! RIPPER (Cohen 1995), as Weka's JRip has it.
//!
//! The classes take turns, the rarest first, and the commonest is the default. Each rule is grown on
//! two thirds of the examples that remain and pruned on the rest; then the whole set is revised.

mod length;
mod rule;
mod set;

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Feature, Filler, Generator, Input, Schema, Symbol};

use crate::attributes::{Attributes, Row, Table, Values};
use crate::{Explain, FitContext, Learner, Model, Prediction, TrainSet, pack, slots, unpack};
use rule::{Condition, Problem};
use set::RuleSet;

#[derive(SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Ripper {
    /// How often each rule set is revised.
    #[default(2)]
    #[schemars(range(max = 100))]
    pub optimisations: usize,
    /// The positives that a condition must keep.
    #[default(2)]
    #[schemars(range(min = 1))]
    pub support: usize,
}

#[derive(Serialize, Deserialize)]
struct Rule {
    conditions: Vec<Condition<Filler, Feature>>,
    class: Symbol,
    /// The training examples that reach it and meet it, and those of them that it gets wrong.
    covered: usize,
    wrong: usize,
}

#[derive(Serialize, Deserialize)]
struct Lists {
    attributes: Attributes,
    /// One list for each output slot. The last rule of each has no condition.
    slots: Vec<Vec<Rule>>,
}

impl Learner for Ripper {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        let (attributes, table) = Attributes::tabulate(&train.inputs)?;
        let list = |slot| {
            let classes = train.targets.iter().map(|target| slots::symbol_at(target, slot)).collect_vec();
            self.list(&table, &classes, &mut context.random)
        };
        Ok(Box::new(Lists { attributes, slots: Vec::from_fn(train.slots(), list) }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Lists>(saved)?))
    }
}

impl Ripper {
    fn list(&self, table: &Table, classes: &[Symbol], random: &mut Generator) -> Vec<Rule> {
        let conditions = |values: &Values| {
            if let Values::Numeric(_) = values { 2 * values.len() } else { values.len() - 1 }
        };
        let possible = (table.values.iter().map(conditions).sum::<usize>() + 2 * table.features.len()) as f64;
        let rarest_first = classes
            .iter()
            .counts()
            .into_iter()
            .sorted_by_key(|&(&class, count)| (count, class))
            .collect_vec();
        let (mut list, mut rows) = (Vec::new(), (0..classes.len() as u32).collect_vec());
        for (turn, &(&class, count)) in rarest_first.iter().enumerate() {
            let is_default = turn + 1 == rarest_first.len();
            if count < self.support && !is_default {
                continue;
            }
            let problem =
                Problem::new(table, classes.iter().map(|&other| other == class).collect(), self.support);
            let rules = if is_default {
                vec![Vec::new()]
            } else {
                let mut set = RuleSet::new(&problem, &rows, possible);
                set.build(random);
                (0..self.optimisations).for_each(|_| set.optimise(random));
                set.into_rules()
            };
            for rule in rules {
                let covered = rows.extract_if(.., |row| problem.covers(&rule, *row)).collect_vec();
                let conditions = rule.into_iter().map(|condition| with_values(condition, table)).collect();
                list.push(Rule {
                    conditions,
                    class,
                    covered: covered.len(),
                    wrong: covered.len() - problem.positives(&covered),
                });
            }
        }
        list
    }
}

fn with_values(condition: Condition, table: &Table) -> Condition<Filler, Feature> {
    let value = |attribute: usize, code: u32| match &table.values[attribute] {
        Values::Nominal(symbols) => Filler::Symbol(symbols[code as usize], 1.0),
        Values::Numeric(numbers) => Filler::Number(numbers[code as usize]),
    };
    match condition {
        Condition::Is(attribute, code) => Condition::Is(attribute, value(attribute, code)),
        Condition::AtMost(attribute, code) => Condition::AtMost(attribute, value(attribute, code)),
        Condition::AtLeast(attribute, code) => Condition::AtLeast(attribute, value(attribute, code)),
        Condition::Has(feature, wanted) => Condition::Has(table.features[feature as usize], wanted),
    }
}

impl Condition<Filler, Feature> {
    fn holds(&self, row: &Row) -> bool {
        match *self {
            Self::Is(attribute, Filler::Symbol(wanted, _)) => {
                matches!(row.values[attribute], Filler::Symbol(symbol, _) if symbol == wanted)
            }
            Self::AtMost(attribute, Filler::Number(limit)) => {
                matches!(row.values[attribute], Filler::Number(number) if number <= limit)
            }
            Self::AtLeast(attribute, Filler::Number(limit)) => {
                matches!(row.values[attribute], Filler::Number(number) if number >= limit)
            }
            Self::Has(feature, wanted) => row.features.contains(&feature) == wanted,
            _ => false,
        }
    }
}

impl Lists {
    /// Hands the rule that fires in each slot to `report`.
    fn fire<T>(&self, inputs: &[Input], report: impl Fn(Vec<&Rule>) -> T) -> Vec<T> {
        let mut row = Row::default();
        let fire = |input| {
            self.attributes.read(input, &mut row);
            let fires = |rule: &&Rule| rule.conditions.iter().all(|condition| condition.holds(&row));
            report(self.slots.iter().filter_map(|list| list.iter().find(fires)).collect())
        };
        inputs.iter().map(fire).collect()
    }

    fn write(&self, rule: &Rule, schema: &Schema) -> String {
        let write = |condition: &Condition<Filler, Feature>| match *condition {
            Condition::Is(attribute, Filler::Symbol(value, _)) => {
                format!("{} = {}", self.attributes.list[attribute], schema.show(&[value]))
            }
            Condition::Is(attribute, value) => format!("{} = {value}", self.attributes.list[attribute]),
            Condition::AtMost(attribute, value) => format!("{} <= {value}", self.attributes.list[attribute]),
            Condition::AtLeast(attribute, value) => format!("{} >= {value}", self.attributes.list[attribute]),
            Condition::Has(feature, wanted) => {
                format!("{} `{feature}`", if wanted { "has" } else { "lacks" })
            }
        };
        let conditions = if rule.conditions.is_empty() {
            "otherwise".to_owned()
        } else {
            rule.conditions.iter().map(write).join(" and ")
        };
        format!("{conditions}: {}  ({}/{})", schema.show(&[rule.class]), rule.covered, rule.wrong)
    }
}

impl Model for Lists {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self.fire(inputs, |rules| slots::answer(&rules.iter().map(|rule| rule.class).collect_vec())))
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        Ok(self.fire(request.inputs, |rules| {
            let fired = rules
                .iter()
                .filter(|rule| !rule.conditions.is_empty())
                .map(|rule| self.write(rule, request.schema));
            fired.reduce(|all, next| all + "; " + &next)
        }))
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let list = |(slot, list): (usize, &Vec<Rule>)| {
            format!(
                "\n{}\n  {}\n",
                request.output_name(slot),
                list.iter().map(|rule| self.write(rule, request.schema)).join("\n  ")
            )
        };
        let lists: String = self.slots.iter().enumerate().map(list).collect();
        Ok(format!(
            "The first rule that holds decides. In brackets: the training examples that it decides, and its errors.\n{lists}"
        ))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
