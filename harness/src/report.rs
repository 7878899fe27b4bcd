//! Everything that is made from the cells: `results.json`, reports, tables and plots.
//!
//! A report is built once, as a list of blocks, and each format only renders those.

mod analyses;
mod document;
mod findings;
mod html;
mod items;
mod latex;
mod markdown;
mod matrix;
mod measures;
mod numbers;
mod plots;
mod published;
mod tables;
mod tidy;
mod wugs;

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::cell::Outcome;
use crate::files::write_atomically;
use crate::plan::Plan;
use crate::store::{RESULTS, Store};
use crate::summary::Results;
use crate::terminal::note;
pub(crate) use document::terminal;

pub(crate) const ITEMS: &str = "items.csv";
/// Unless it is asked for, `items.csv` is left out beyond this many rows.
const MOST_ITEM_ROWS: usize = 500_000;
/// Lists the plots that we wrote, so that outdated ones can go and the user's own can stay.
const PLOT_INDEX: &str = "plots/.index";

/// Rebuilds the reports of a results folder from its cells, as `wugbench report` does.
pub fn rebuild(folder: &Path) -> Result<Results> {
    let (store, plan) = Store::open(folder)?;
    publish(&store, &plan, false)
}

/// Writes `results.json` and the reports. `all_items` lifts the limit on `items.csv`.
pub(crate) fn publish(store: &Store, plan: &Plan, all_items: bool) -> Result<Results> {
    let (run, damage) = Run::load(store, plan);
    if let Some(first) = damage.first() {
        anyhow::bail!("{first}. Running the experiment again recomputes it");
    }
    let results = run.results()?;
    let item_rows: usize = results.cells.iter().map(|cell| cell.subject.test_size).sum();
    let with_items = run.has_all_cells && (all_items || item_rows <= MOST_ITEM_ROWS);
    if run.has_all_cells && !with_items {
        note(format_args!("{ITEMS} would have {item_rows} rows; `wugbench report --items DIR` writes it."));
    }
    let mut files = render(&run, &results, with_items)?;
    let plots = files
        .iter()
        .filter(|file| file.name.starts_with("plots/"))
        .map(|file| file.name.clone())
        .collect_vec();
    let old_plots = std::fs::read_to_string(store.folder.join(PLOT_INDEX)).unwrap_or_default();
    let is_plot = |name: &&str| name.strip_prefix("plots/").is_some_and(|name| !name.contains(['/', '\\']));
    let outdated = old_plots.lines().filter(is_plot).filter(|name| !plots.iter().any(|plot| plot == name));
    let is_linked = store.folder.join("plots").is_symlink();
    anyhow::ensure!(!is_linked, "{} is a link; remove it", store.folder.join("plots").display());
    for name in outdated.chain((run.has_all_cells && !with_items).then_some(ITEMS)) {
        _ = std::fs::remove_file(store.folder.join(name));
    }
    files.push(File::new(PLOT_INDEX, plots.join("\n") + "\n"));
    store.check_plan(plan)?;
    files.par_iter().try_for_each(|file| write_atomically(&store.folder.join(&file.name), &file.bytes))?;
    Ok(results)
}

/// A plan with the outcome of each cell that has one.
pub(crate) struct Run<'a> {
    pub store: &'a Store,
    pub plan: &'a Plan,
    pub outcomes: Vec<Option<Outcome>>,
    /// Whether every outcome came from a cell's own file, which also has its predictions.
    pub has_all_cells: bool,
}

impl<'a> Run<'a> {
    /// Also returns what is wrong with each damaged cell file. A folder may be shared without its
    /// bulky cell files: then `results.json` stands in for them.
    pub fn load(store: &'a Store, plan: &'a Plan) -> (Self, Vec<String>) {
        #[derive(Default, Deserialize)]
        struct Stored {
            cells: Vec<Outcome>,
        }
        if !store.has_cell_files() {
            let (stored, damage) = match store.results::<Stored>() {
                Ok(stored) => (stored.unwrap_or_default(), Vec::new()),
                Err(damage) => (Stored::default(), vec![format!("{damage:#}")]),
            };
            let by_id: FxHashMap<_, _> =
                stored.cells.iter().map(|outcome| (&outcome.provenance.cell, outcome)).collect();
            let outcomes = plan.cells.iter().map(|cell| by_id.get(&cell.id).copied().cloned()).collect();
            return (Self { store, plan, outcomes, has_all_cells: by_id.is_empty() }, damage);
        }
        let load = |planned| {
            let (cell, damage) = match store.cell(planned) {
                Ok(cell) => (cell, None),
                // `verify` goes on to say what was altered.
                Err(damage) => (store.cell_as_stored(planned).ok().flatten(), Some(damage)),
            };
            (cell.map(|cell| cell.outcome), damage)
        };
        let (outcomes, of_cells): (_, Vec<_>) = plan.cells.par_iter().map(load).unzip();
        let of_splits: Vec<_> = plan.splits().par_iter().map(|split| store.items_file(split).err()).collect();
        let damage =
            of_cells.iter().chain(&of_splits).flatten().map(|damage| format!("{damage:#}")).collect();
        (Self { store, plan, outcomes, has_all_cells: true }, damage)
    }

    pub fn results(&self) -> Result<Results> {
        let judgements: Vec<_> =
            self.plan.studies.iter().map(|study| self.store.judgements(study)).try_collect()?;
        Ok(Results::new(self.plan, &self.outcomes, &judgements))
    }
}

pub(crate) struct File {
    /// Relative to the results folder, with `/` between its parts.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether it shows single predictions, which only the cell files have.
    pub needs_cells: bool,
}

impl File {
    fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into(), needs_cells: false }
    }
}

pub(crate) fn render(run: &Run, results: &Results, with_items: bool) -> Result<Vec<File>> {
    let plots = plots::draw(results)?;
    let blocks = document::report(results, &plots);
    let mut files = vec![
        File::new(RESULTS, results_json(results)?),
        File::new(
            "results.schema.json",
            serde_json::to_string_pretty(&schemars::schema_for!(Results))? + "\n",
        ),
        File::new("report.md", markdown::render(&blocks)),
        File::new("report.tex", latex::document(&blocks)),
        File::new("table.tex", latex::tables(&document::main_tables(results))),
        File::new("cells.csv", tidy::cells(results)?),
        File {
            needs_cells: true,
            ..File::new("report.html", html::render(&results.name, &blocks, &items::disagreements(run)))
        },
    ];
    if with_items {
        files.push(File { needs_cells: true, ..File::new(ITEMS, tidy::items(run)?) });
    }
    for plot in plots {
        files.push(File::new(format!("plots/{}.svg", plot.name), plot.svg));
        files.push(File::new(format!("plots/{}.png", plot.name), plot.png));
    }
    Ok(files)
}

/// One row or cell a line: small, and still fit for `grep` and `diff`.
fn results_json(results: &Results) -> Result<String> {
    type Raw = Box<serde_json::value::RawValue>;
    let fields: indexmap::IndexMap<String, Raw> = serde_json::from_str(&serde_json::to_string(results)?)?;
    let field = |(name, value): (&String, &Raw)| match serde_json::from_str::<Vec<Raw>>(value.get()) {
        Ok(list) if !list.is_empty() => format!("  \"{name}\": [\n    {}\n  ]", list.iter().join(",\n    ")),
        _ => format!("  \"{name}\": {value}"),
    };
    Ok(format!("{{\n{}\n}}\n", fields.iter().map(field).join(",\n")))
}
