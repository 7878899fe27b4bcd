//! Fits one learner on all of a source's training data, and keeps such models in the cache.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use rand::seq::SliceRandom;
use wugbench_datasets::{Protocol, Representation, Sampling, Source, generator};
use wugbench_learners::{Examples, FitContext, Learner, Registry, TrainSet, represented};

use super::Failure;
use crate::contender::Contender;
use crate::evaluate::without_panic;
use crate::experiment::DataSettings;
use crate::external::{External, Session};
use crate::model_file::{self, Header};
use crate::origin::{Origin, usual_representation};
use crate::terminal::note;

/// The training inputs that a model file keeps for `explain`.
const SAMPLES: usize = 3;

pub type Externals = BTreeMap<String, External>;

pub struct Request<'a> {
    pub learner: &'a Contender,
    pub data: &'a DataSettings,
    pub representation: Option<Representation>,
    pub seed: u64,
}

/// The model's header and bytes, and the number of its training examples.
pub fn train(
    request: &Request,
    externals: &Externals,
    registry: &Registry,
) -> Result<(Header, Vec<u8>, usize)> {
    let named = request.learner.representation.or(request.representation);
    let Ok((_, origin)) = Origin::all(request.data, named.as_slice())?.into_iter().exactly_one() else {
        bail!("give one --task or one --data file")
    };
    let Ok(given) = request.learner.variants()?.into_iter().exactly_one() else {
        bail!("give one value for each option")
    };
    let (source, notes) = origin.load()?;
    notes.iter().for_each(note);
    let (name, schema) = (&request.learner.name, source.schema());
    let external = externals.get(name);
    let options =
        if external.is_some() { given } else { registry.get(name)?.resolve(schema.kind, &given)? };
    let entry = registry.get(name).ok().filter(|_| external.is_none());
    let usual = named.unwrap_or(usual_representation(schema.kind, entry.is_none())).check(schema.kind)?;
    let representation = entry.map_or(usual, |entry| entry.representation(usual));

    let train = train_set(&source, origin.task().and_then(|task| task.train_size), request.seed)?;
    // The fit can then use its memory again.
    drop(source);
    let samples = train.inputs.iter().take(SAMPLES).cloned().collect();
    let command = external.map(External::command);
    let header = Header { learner: name.clone(), options, command, representation, schema, samples };
    let fit = || {
        start(&header, externals, registry)?
            .fit(&train, &mut FitContext::new(generator("train", &[request.seed])))?
            .save()
    };
    let saved = without_panic(fit).context(Failure(format!("`{name}` was not trained")))?;
    Ok((header, saved, train.inputs.len()))
}

/// A registered learner's model of an embedded task, from the cache if this executable left it there.
pub fn cached(task: &str, learner: &Contender, registry: &Registry) -> Result<(Header, Vec<u8>)> {
    // Hashing the executable would take longer than loading the model.
    let executable = std::env::current_exe()?.metadata()?;
    let identity = format!("{task} {learner:?} {} {:?}", executable.len(), executable.modified()?);
    let name = format!(
        "{}-{}.model",
        crate::files::file_name(&learner.name),
        crate::short_hash(identity.as_bytes())
    );
    let path = crate::sets::cache()?.join("models").join(name);
    model_file::load(&path).or_else(|_| {
        note(format_args!("Fitting {} once, for the cache.", learner.name));
        let data = DataSettings { task: vec![task.to_owned()], ..DataSettings::default() };
        let request = Request { learner, data: &data, representation: None, seed: crate::plan::DEFAULT_SEED };
        let (header, saved, _) = train(&request, &Externals::new(), registry)?;
        // What older builds left would otherwise stay for ever.
        let models = path.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_older = |model: &std::fs::DirEntry| {
            let modified = model.metadata().and_then(|model| model.modified()).ok();
            model.path().extension() == path.extension() && modified < executable.modified().ok()
        };
        models.filter(is_older).for_each(|model| _ = std::fs::remove_file(model.path()));
        model_file::save(&path, &header, &saved)
            .unwrap_or_else(|fault| note(format_args!("{fault:#}; set WUGBENCH_CACHE")));
        Ok((header, saved))
    })
}

/// All but a task's own test part, shuffled, since a file may be sorted by class; and any validation
/// examples. A grammar generates `size` sentences.
fn train_set(source: &Source, size: Option<usize>, seed: u64) -> Result<TrainSet> {
    let generated;
    let (mut train, validation) = match source {
        Source::Listed(data) => {
            (data.examples()[data.train_rows()].iter().collect_vec(), &data.examples()[data.dev_rows()])
        }
        Source::Generated(_) => {
            let protocol =
                Protocol { train_sizes: Vec::from_iter(size), ..Protocol::new(Sampling::Disjoint, seed) };
            generated = protocol.draw(source, 0)?;
            (generated[0].train.iter().collect(), &[][..])
        }
    };
    train.shuffle(&mut generator("order", &[seed]));
    Ok(TrainSet::new(Examples::new(train.into_iter()), Examples::new(validation.iter()), source.schema()))
}

/// The header's learner. An external one runs only if the user gave its command.
pub fn start(header: &Header, externals: &Externals, registry: &Registry) -> Result<Box<dyn Learner>> {
    let name = &header.learner;
    let learner = match &header.command {
        None => registry.get(name)?.build(&header.options)?,
        Some(command) => {
            let external = externals.get(name).ok_or_else(|| {
                let flag = shell_words::quote(&format!("{name}={command}")).into_owned();
                anyhow!("this model needs the external learner `{name}`; if you trust its command, add --external {flag}")
            })?;
            Session::new(external.clone(), None).start(&header.options)?
        }
    };
    Ok(represented(learner, header.representation, &header.schema))
}
