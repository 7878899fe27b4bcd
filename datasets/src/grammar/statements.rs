//! Cuts a grammar file into its rules and its directives.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Grammar, Place};
use crate::Result;

type Choice<'a> = (Place, &'a str);

#[derive(Default)]
pub(super) struct Statements<'a> {
    /// Each rule's first line, and the text of each of its choices.
    pub rules: IndexMap<&'a str, (Place, Vec<Choice<'a>>)>,
    /// Each directive's keyword, in lower case, and its arguments.
    pub directives: Vec<(Place, String, Vec<&'a str>)>,
}

impl<'a> Statements<'a> {
    pub fn read(&mut self, file: &str, text: &'a str) -> Result<()> {
        let (file, mut current) = (std::sync::Arc::<str>::from(file), None);
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
        };
        for (line, text) in (1..).zip(text.lines()) {
            let place = Place { file: file.clone(), line };
            let text = text.split('#').next().unwrap_or_default().trim();
            let (head, body) = text.split_once('=').unwrap_or_default();
            let (name, adds) = (head.trim_end_matches('+').trim(), head.ends_with('+'));
            let choices = if let Some(choices) = text.strip_prefix('|') {
                choices
            } else if is_name(name) {
                match self.rules.get(name) {
                    None if adds => return Err(place.error(format!("there is no rule `{name}` to add to"))),
                    Some(_) if adds => {}
                    Some((first, _)) if first.file == file => {
                        return Err(
                            place.error(format!("`{name}` is defined twice; see line {}", first.line))
                        );
                    }
                    _ => _ = self.rules.insert(name, (place.clone(), Vec::new())),
                }
                current = Some(name);
                body
            } else {
                self.directive(place, text)?;
                continue;
            };
            let rule = current.and_then(|name| self.rules.get_mut(name));
            let (_, listed) = rule.ok_or_else(|| place.error("this choice follows no rule"))?;
            listed.extend(choices.split('|').map(|choice| (place.clone(), choice)));
        }
        Ok(())
    }

    fn directive(&mut self, place: Place, text: &'a str) -> Result<()> {
        let mut words = text.split_whitespace();
        let Some(keyword) = words.next().map(str::to_lowercase) else { return Ok(()) };
        match (keyword.as_str(), &words.collect_vec()[..]) {
            ("extends", [name]) if self.rules.is_empty() => {
                self.read(name, Grammar::text(name).map_err(|fault| place.error(fault))?)
            }
            ("extends", _) => Err(place.error("`extends` names one embedded grammar, before any rule")),
            (_, arguments) => {
                self.directives.push((place, keyword, arguments.to_vec()));
                Ok(())
            }
        }
    }
}
