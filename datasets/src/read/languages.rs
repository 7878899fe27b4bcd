//! A folder with a file, or a training, development and test file, for each language.

use itertools::Itertools;

#[derive(Debug, PartialEq)]
pub struct Language {
    pub name: String,
    pub train: String,
    pub dev: Option<String>,
    pub test: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Whole,
    Train,
    Dev,
    Test,
    Unused,
}

struct Named<'a> {
    file: &'a str,
    language: String,
    purpose: Purpose,
    /// What follows the purpose, such as `low`.
    size: Vec<&'a str>,
}

fn parse(file: &str) -> Named<'_> {
    const EXTENSIONS: [&str; 6] = ["tsv", "csv", "txt", "xlsx", "arff", "data"];
    const NOT_DATA: [&str; 8] = ["readme", "license", "licence", "sources", "md", "names", "thumbs", "ini"];
    let mut words = file.split(['-', '.', '_']).collect_vec();
    words.pop_if(|last| file.contains('.') && EXTENSIONS.contains(&last.to_lowercase().as_str()));
    let purpose_of = |word: &&str| match word.to_lowercase().as_str() {
        "train" | "trn" | "training" => Some(Purpose::Train),
        "dev" | "devset" | "valid" => Some(Purpose::Dev),
        "test" | "tst" | "uncovered" | "gold" => Some(Purpose::Test),
        // The shared tasks' test files without answers.
        "covered" => Some(Purpose::Unused),
        word => NOT_DATA.contains(&word).then_some(Purpose::Unused),
    };
    let found = words.iter().enumerate().find_map(|(index, word)| Some((index, purpose_of(word)?)));
    let (index, purpose) = found.unwrap_or((words.len(), Purpose::Whole));
    let purpose = if file.starts_with(['.', '~']) { Purpose::Unused } else { purpose };
    Named {
        file,
        language: words[..index].join("-"),
        purpose,
        size: words.into_iter().skip(index + 1).collect(),
    }
}

/// Groups file names by language, as the SIGMORPHON tasks name them: `english-train-low`,
/// `english-dev`, `eng.trn`. Each training file, and each file of no stated purpose, is one entry.
pub fn languages(files: &[String]) -> Vec<Language> {
    let files = files.iter().sorted().map(|file| parse(file)).collect_vec();
    // `eng.test` lacks the answers where there is an `eng.gold`.
    let partners = files
        .iter()
        .into_grouping_map_by(|file| (file.language.as_str(), file.purpose))
        .min_by_key(|_, file| !file.file.contains("gold"));
    let partner = |of: &Named, purpose| {
        partners.get(&(of.language.as_str(), purpose)).map(|other| other.file.to_owned())
    };
    let trains = |file: &&Named| match file.purpose {
        Purpose::Whole => partner(file, Purpose::Train).is_none(),
        purpose => purpose == Purpose::Train,
    };
    let language = |file: &Named| Language {
        name: Some(
            [file.language.as_str()].iter().chain(&file.size).filter(|word| !word.is_empty()).join("-"),
        )
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| file.file.to_owned()),
        train: file.file.to_owned(),
        dev: partner(file, Purpose::Dev),
        test: partner(file, Purpose::Test),
    };
    files.iter().filter(trains).map(language).collect()
}
