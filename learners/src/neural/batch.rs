//! Sentences of different lengths, packed without padding.

use std::ops::Range;
use std::sync::Arc;

use super::coding::Message;
use super::{Matrix, kernels};

/// A connection from a row of one matrix to a row of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub to: u32,
    pub from: u32,
    pub weight: f32,
}

impl Link {
    pub fn reversed(self) -> Self {
        Self { to: self.from, from: self.to, ..self }
    }
}

/// A sparse constant matrix: one-hot inputs, or a message's bindings.
#[derive(Clone, Debug)]
pub(crate) struct Links {
    /// The rows that links may lead to.
    pub rows: usize,
    pub links: Arc<Vec<Link>>,
}

impl Links {
    /// Each link is `(to, from, weight)`.
    pub fn new(rows: usize, links: impl Iterator<Item = (usize, usize, f32)>) -> Self {
        let mut listed = Vec::with_capacity(2 * rows);
        links.for_each(|(to, from, weight)| listed.push(Link { to: to as u32, from: from as u32, weight }));
        Self { rows, links: Arc::new(listed) }
    }

    /// One link to each row, from the given one.
    pub fn picking(from: impl Iterator<Item = usize>) -> Self {
        let links: Vec<Link> =
            (0..).zip(from).map(|(to, from)| Link { to, from: from as u32, weight: 1.0 }).collect();
        Self { rows: links.len(), links: Arc::new(links) }
    }

    /// The transpose, which leads to `rows` rows.
    pub fn reversed(&self, rows: usize) -> Self {
        Self { rows, links: Arc::new(self.links.iter().map(|link| link.reversed()).collect()) }
    }
}

/// The rows of each time step. Sentences are sorted longest first, so each step holds the first few
/// sentences of the step before it.
#[derive(Clone, Debug)]
pub(crate) struct Steps(Arc<[Range<usize>]>);

impl Steps {
    /// The lengths must not rise.
    pub fn of_lengths(lengths: &[usize]) -> Self {
        let sizes = (0..lengths[0]).map(|step| lengths.partition_point(|&length| length > step));
        Self(sizes.scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end)).collect())
    }

    /// The step and the sentence of each row.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.iter().enumerate().flat_map(|(step, rows)| (0..rows.len()).map(move |sentence| (step, sentence)))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    /// Each step after the first, with the rows of the same sentences one step earlier.
    pub fn with_previous(&self) -> impl DoubleEndedIterator<Item = (Range<usize>, Range<usize>)> {
        self.0.windows(2).map(|pair| (pair[1].clone(), pair[0].start..pair[0].start + pair[1].len()))
    }
}

/// A batch has one row for each word of each sentence: all first words, then all second words.
#[derive(Clone)]
pub(crate) struct Batch<'a> {
    pub messages: Vec<&'a Message>,
    pub steps: Steps,
    /// For each row, the word before it.
    pub previous_words: Vec<u32>,
    /// What the `cword` layer holds in place of the word before, if the network is fed its own output.
    pub fed_back: Option<Links>,
    /// For each row, the word to produce. Empty in free production.
    pub targets: Vec<u32>,
    /// What the network carried over from the step before, one row a sentence. Empty at the start.
    pub carried: Vec<Matrix>,
}

impl<'a> Batch<'a> {
    /// Whole sentences, each fed its right previous word. They must be sorted longest first.
    pub fn of_sentences(sentences: &[(&'a Message, &[u32])]) -> Self {
        let steps = Steps::of_lengths(&sentences.iter().map(|(_, words)| words.len()).collect::<Vec<_>>());
        let words = |(step, sentence): (usize, usize)| {
            let words = sentences[sentence].1;
            (step.checked_sub(1).map_or(super::END, |before| words[before]), words[step])
        };
        let (previous_words, targets) = steps.places().map(words).unzip();
        let messages = sentences.iter().map(|(message, _)| *message).collect();
        Self { messages, steps, previous_words, fed_back: None, targets, carried: Vec::new() }
    }

    /// One step of free production.
    pub fn of_one_step(messages: Vec<&'a Message>, previous_words: Vec<u32>, carried: Vec<Matrix>) -> Self {
        let steps = Steps(std::iter::once(0..messages.len()).collect());
        Self { messages, steps, previous_words, fed_back: None, targets: Vec::new(), carried }
    }

    pub fn rows(&self) -> usize {
        self.previous_words.len()
    }

    /// The message of each row.
    pub fn row_messages(&self) -> impl Iterator<Item = &'a Message> {
        self.steps.iter().flat_map(|step| self.messages[..step.len()].iter().copied())
    }

    /// The `cword` layer.
    pub fn cword(&self) -> Links {
        self.fed_back
            .clone()
            .unwrap_or_else(|| Links::picking(self.previous_words.iter().map(|&word| word as usize)))
    }

    /// Links from some units of each message to that message's row.
    pub fn per_message<I: Iterator<Item = (u32, f32)>>(&self, units: impl Fn(&'a Message) -> I) -> Links {
        let links = self.messages.iter().enumerate();
        let links = links.flat_map(|(row, message)| {
            units(message).map(move |(unit, weight)| (row, unit as usize, weight))
        });
        Links::new(self.messages.len(), links)
    }

    /// For each row, the sum of its sentence's earlier rows, plus any `starts`.
    pub fn sum_of_earlier(&self, values: &Matrix, starts: &[Matrix]) -> Matrix {
        let (width, mut sums) = (values.columns(), vec![0.0; values.len()]);
        starts.iter().for_each(|start| kernels::add(&mut sums, start));
        for (rows, previous) in self.steps.with_previous() {
            let previous = previous.start * width..previous.end * width;
            sums.copy_within(previous.clone(), rows.start * width);
            kernels::add(&mut sums[rows.start * width..rows.end * width], &values[previous]);
        }
        Matrix::new(sums, values.shape())
    }
}
