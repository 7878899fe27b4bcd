//! A worker process: the same executable, computing one cell after another for its parent.
//!
//! A crash or a hang thus costs one cell, and no two fits share burn's global autodiff lock. Jobs
//! arrive as JSON lines on standard input, and cells leave on standard output.

use std::io::{BufRead, Write};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Source, Split};
use wugbench_learners::Registry;

use crate::cell::{Cell, Status};
use crate::evaluate::evaluate;
use crate::external::{External, Session};
use crate::origin::Origin;
use crate::plan::{Planned, Study};
use crate::store::Store;
use crate::{scoring, system};

/// Starts the line of a reply, which tells it from whatever a learner prints.
pub const REPLY_MARK: &str = "\u{1}cell ";

/// How a cell gets its predictions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Method {
    Registered,
    External(External),
    /// They were made elsewhere, and are only scored.
    Given(Vec<String>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub study: Study,
    pub planned: Planned,
    pub method: Method,
    /// Where the split's items belong, if anywhere. The worker stores them unless they are there.
    pub store: Option<Store>,
}

impl Job {
    /// An external learner gets an hour by default, since nothing else would end its silence.
    pub fn timeout(&self) -> Option<f64> {
        self.study.timeout.or(matches!(self.method, Method::External(_)).then_some(3600.0))
    }
}

/// A large fit may use up to `threads` threads.
pub fn serve(registry: &Registry, threads: usize) -> Result<()> {
    system::volunteer_for_memory();
    rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global()?;
    let (sender, jobs) = mpsc::channel();
    std::thread::spawn(move || {
        std::io::stdin().lock().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        // The parent has gone. Stop even in mid-fit, and leave no external learner behind.
        system::kill_tree(std::process::id());
        std::process::exit(0);
    });
    // A panic's message becomes the cell's reason.
    std::panic::set_hook(Box::new(|_| {}));
    let mut worker = Worker { registry, sources: Vec::new(), drawn: None };
    for line in jobs {
        let job: Job = serde_json::from_str(&line)?;
        let cell = worker.compute(&job).unwrap_or_else(|error| {
            Cell::without_result(&job.planned.key, Status::Failed, format!("{error:#}"))
        });
        writeln!(std::io::stdout(), "{REPLY_MARK}{}", serde_json::to_string(&cell)?)?;
    }
    Ok(())
}

/// A split, its hash, and that of its background.
type Hashed = (Split, String, String);

struct Worker<'a> {
    registry: &'a Registry,
    sources: Vec<(Origin, Source)>,
    /// The study and repeat of the last job, and its splits.
    drawn: Option<(Study, usize, Vec<Hashed>)>,
}

impl Worker<'_> {
    fn compute(&mut self, job: &Job) -> Result<Cell> {
        let (key, registry) = (&job.planned.key, self.registry);
        let (split, hash, background) = self
            .splits(&job.study, key.repeat)?
            .get(job.planned.step)
            .context("the study has no such size")?;
        ensure!(*hash == key.split, "the data has changed: its split is {hash}, not {}", key.split);
        ensure!(*background == key.background, "the lexicon or a probe has changed");
        if let Some(store) = job.store.as_ref().filter(|store| !store.has_items(hash)) {
            store.save_items(hash, scoring::items(split))?;
        }
        Ok(match &job.method {
            Method::Registered => {
                let entry = registry.get(&key.learner)?;
                let mut cell = evaluate(key, split, &|options| entry.build(options));
                cell.outcome.timing.iter_mut().for_each(|timing| timing.startup_s = None);
                cell
            }
            Method::External(external) => {
                let session = Session::new(external.clone(), job.timeout());
                let mut cell = evaluate(key, split, &|options| session.start(options));
                (cell.outcome.claimed_family, cell.made_of) = session.disclosures();
                cell
            }
            Method::Given(answers) => {
                ensure!(
                    answers.len() == split.test.len(),
                    "{} answers for {} test examples",
                    answers.len(),
                    split.test.len()
                );
                let schema = split.test.schema();
                scoring::score(
                    key,
                    split,
                    &answers.iter().map(|answer| schema.read_answer(answer)).collect::<Vec<_>>(),
                )
            }
        })
    }

    fn splits(&mut self, study: &Study, repeat: usize) -> Result<&[Hashed]> {
        let drawn = match self.drawn.take().filter(|(last, drawn, _)| last == study && *drawn == repeat) {
            Some(drawn) => drawn,
            None => {
                let splits = study.protocol.draw(&self.source(&study.origin)?, repeat)?;
                let hashed = |split: Split| (split.clone(), split.hash(), split.background_hash());
                (study.clone(), repeat, splits.into_iter().map(hashed).collect())
            }
        };
        Ok(&self.drawn.insert(drawn).2)
    }

    /// Reads each source once, unless the sources kept so far are large.
    fn source(&mut self, origin: &Origin) -> Result<Source> {
        const MOST_KEPT_EXAMPLES: usize = 300_000;
        if let Some((_, source)) = self.sources.iter().find(|(other, _)| other == origin) {
            return Ok(source.clone());
        }
        let size =
            |source: &Source| if let Source::Listed(data) = source { data.examples().len() } else { 0 };
        if self.sources.iter().map(|(_, source)| size(source)).sum::<usize>() > MOST_KEPT_EXAMPLES {
            self.sources.clear();
        }
        let (source, _) = origin.load()?;
        self.sources.push((origin.clone(), source.clone()));
        Ok(source)
    }
}
