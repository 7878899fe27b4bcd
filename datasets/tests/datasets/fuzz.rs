//! Whatever a parser is given, it yields sound examples or an error that names the file.

use itertools::Itertools;
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::read::{
    File, LabelCase, Options, Reading, languages, read, read_inputs, read_lexicon, read_like, read_wugs,
    tokenise,
};
use wugbench_datasets::tasks::{TASKS, Task};
use wugbench_datasets::*;

use crate::archive::{ods, ods_rows, workbook, xlsx, xlsx_cells, zipped};
use crate::mutate::{Mutator, fuzz};
use crate::{file, reading};

const SHEETS: [&str; 10] = [
    "sky,heat,play\nsunny,21.5,no\nrainy,?,yes\n,\"1,200.25\",yes\nsunny,-3,no\n",
    "Title\n\n;a;b;y\n;1,5;\"x\ny\";p\n;2;z;q\n",
    "go\twent\tV;PST\nwalk\twalked\tV;PST\nwalk\twalks\tV;PRS;3\n",
    "lemma,form,freq,class,alt\ndive,dived,3,regular,dove\nsing,sang,10,irregular,-\n",
    "w o k\tw o k t\nr a n\tr a n z\n",
    "walk walked\njump jumped\n",
    "sentence\tlabel\nIsn't it “so”?\tq\nIt is so.\ts\n",
    "0 join board as director V\n1 is chairman of N.V. N\n",
    "verb|noun1|prep|noun2|attach\neat|pie|with|fork|V\n",
    "sentence\tmain\tsub\ncats\t1\t0\ncats purr\t1\t0\n",
];
const CELLS: [&str; 22] = [
    "", "", "a", "A", "go", "went", "V;PST", ";", "a b c", "1", "1,234", "2.5", "?", "NA", "V", "of",
    "lemma", "form", "sentence", "label", "freq", "\"",
];
const ARFF: &str = "% c\n@relation w\n@attribute 'a b' {x, 'y\\'z'}\n@attribute n real\n@attribute c {no,yes}\n@data\n\
                    x,1.5,no\n{1 5, 2 yes}\n?,?,yes\n";
const ARFF_TOKENS: [&str; 9] = ["@attribute ", "@data\n", "{", "}", "{}", "''", "%", " string", "?"];
const MESSAGES: [&str; 3] = [
    "the cat runs .## AGENT=DEF,CAT;ACTION=RUN;EVENT-SEM=PAST,X:0.5\nhi## A=B;TARGET-LANG=en\n",
    "#mess: A=RUN X=CAT E=-5,PAST\n#sent: the cat runs\nname:{ a dog }\n#mess: X=DOG\n",
    "a## A=B\n",
];
const MESSAGE_TOKENS: [&str; 10] = ["##", "#", "=", ":", "mess:", "sent:", "name:{", "-250,", ":3e38", "E="];
const GRAMMARS: [&str; 3] = [
    "s = 2 @t <t> X<n> <v> Y=X +E:0.5 | X<n> is Z:it* .\nt = _ | +P\nn = w{1..9}* | the/D <n> /PL\n\
     v = ?+P ran | ?!+P ?X:PL run | ?!PL runs\nm = w1*\ndistinct <m>\nwithhold X W2\nprobe p 3 <n> <m> unseen\n\
     words <n> ran : a b:0.5\nlongest 12\n",
    "outputs a b/c one two\nnumbers one two\ns = ^a [ <n> , [ <n> ^b/c ] <v> ] ?\nn = n{1..9} | <n> <n> | x\nv = ?^a p | ?!^a q\n",
    "extends verb-final\ncreature += 3 k{1..4}*\ntense = _\ncomprehension\n",
];
const ITEMS: [&str; 24] = [
    "a",
    "b*",
    "X:c*",
    "X:w{1..3}*",
    "<s>",
    "<n>",
    "X<n>",
    "Y<v>",
    "Y=X",
    "X=X",
    "/C",
    "+P",
    "?+P",
    "?!+P",
    "?X:C",
    "@t",
    "_",
    "[ a ]",
    "[ <n> ]",
    "|",
    "|",
    "| 1e12",
    "| 1e-320",
    ".",
];
const GRAMMAR_TOKENS: [&str; 14] =
    ["<", ">", "|", "=", "+=", "?", "^", "*", "{", "..", "[ ", "<s>", "\nextends ", "\noutputs a\n"];

fn damaged(random: &mut Mutator, seeds: &[&str], tokens: &[&str]) -> String {
    let seed = random.pick(seeds);
    random.text(seed, tokens)
}

/// Rows of about one length.
fn grid(random: &mut Mutator, cells: &[&str]) -> String {
    let (separator, width) = (random.pick(&["\t", ",", ";", " ", "|"]), 1 + random.below(6));
    let rows = random.below(6);
    let row = |_| (0..random.maybe(&[1, 2, 7]).unwrap_or(width)).map(|_| random.pick(cells)).join(separator);
    (0..rows).map(row).join("\n")
}

fn options(random: &mut Mutator) -> Options {
    if random.below(2) == 0 {
        return Options::default();
    }
    let mut columns = || Vec::from_iter(random.maybe(&["1", "2", "3", "0", "form", ""]).map(String::from));
    Options {
        target: columns(),
        ignore: columns(),
        nominal: columns(),
        kind: random.maybe(Kind::ALL),
        header: random.maybe(&[true, false]),
        segments: random.maybe(Segments::ALL),
        decimal: random.maybe(Decimal::ALL),
        label_case: random.maybe(LabelCase::ALL),
    }
}

/// A request, such as a misspelt `--target`, is no fault of a file.
fn located<T>(outcome: Result<T>) -> Option<T> {
    match outcome {
        Ok(value) => return Some(value),
        Err(Error::Line { file, line, message }) => {
            assert!(file.contains("data.") && line > 0 && !message.is_empty())
        }
        Err(Error::File { file, message }) => assert!(file.contains("data.") && !message.is_empty()),
        Err(Error::Request(message)) => assert!(message.starts_with("unknown column"), "{message}"),
    }
    None
}

fn assert_sound(input: &Input) {
    let is_sound = |name: Symbol, weight: f32| name != Symbol::BLANK && weight.is_finite();
    assert!(input.features.iter().all(|feature| is_sound(feature.name, feature.weight)));
    assert!(input.bindings.iter().all(|binding| match binding.filler() {
        Filler::Symbol(name, weight) => is_sound(name, weight),
        Filler::Number(number) => number.is_finite(),
        Filler::Missing => true,
    }));
}

fn assert_all_sound(reading: &Reading) {
    for example in &reading.examples {
        assert_sound(&example.input);
        assert!(!example.target.is_empty() && !example.target.contains(&Symbol::BLANK));
    }
    assert!(reading.examples.iter().map(|example| example.frequency).sum::<f64>().is_finite());
}

fn follow(file: &File, schema: &Schema, options: &Options) {
    located(read_like(file, schema, options)).iter().for_each(assert_all_sound);
    located(read_inputs(file, schema, options)).iter().flatten().for_each(assert_sound);
}

fn read_in_each_way(file: &File, options: &Options) {
    if let Some(reading) = located(read(file, options)) {
        assert_all_sound(&reading);
        follow(file, &reading.schema, options);
    }
}

/// Also as the test file of each kind of training file.
fn fuzz_files(cases: u64, make: impl Fn(&mut Mutator) -> String) {
    let mut schemas =
        SHEETS.iter().chain(&MESSAGES).chain(&[ARFF]).map(|text| reading(text).schema).collect_vec();
    for (text, kind) in [(SHEETS[9], Kind::Clauses), (MESSAGES[0], Kind::Comprehension)] {
        schemas.push(read(&file(text), &Options { kind: Some(kind), ..Options::default() }).unwrap().schema);
    }
    fuzz(
        cases,
        |random| (make(random), options(random), random.below(schemas.len())),
        |(text, options, schema)| {
            read_in_each_way(&file(text), options);
            follow(&file(text), &schemas[*schema], options);
        },
    );
}

#[test]
fn damaged_sheets() {
    fuzz_files(2000, |random| damaged(random, &SHEETS, &CELLS));
}

#[test]
fn arbitrary_sheets() {
    fuzz_files(2000, |random| grid(random, &CELLS));
}

#[test]
fn damaged_encodings() {
    let encoded = |random: &mut Mutator| {
        let text = format!("\u{feff}{}", random.pick(&SHEETS));
        let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let seed = random.pick(&[text.into_bytes(), wide]);
        (random.pick(&["data.txt", "data.txt", "data.xls"]), random.bytes(&seed, &["PK\x03\x04", "\r\n"]))
    };
    fuzz(500, encoded, |(name, bytes)| {
        read_in_each_way(&File::new(name, bytes.clone()), &Options::default())
    });
}

#[test]
fn arff_files() {
    fuzz_files(1000, |random| damaged(random, &[ARFF], &ARFF_TOKENS));
    let values = ["x", "no", "yes", "0", "1", "2", "3", "{", "}", "?", "''", "99999999999999999999"];
    fuzz_files(500, |random| format!("{ARFF}{}", random.joined(&values, 6, " ")));
}

#[test]
fn c45_files() {
    let seeds = [
        "| c\nyes, no.\nid: ignore.\nsky: a\\,b,\n c.\nn: continuous.\nd: discrete 4.\n",
        "7, c, 1.5, x, no.\n8, ?, 3, y, yes\n",
    ];
    let folder = tempfile::tempdir().unwrap();
    let paths = ["data.names", "data.data"].map(|name| folder.path().join(name));
    let make = |random: &mut Mutator| {
        let (mut texts, which) = (seeds.map(String::from), random.below(2));
        texts[which] = random.text(seeds[which], &[":", ".", "|", "ignore", "continuous", "?"]);
        (texts, random.below(2), options(random))
    };
    fuzz(300, make, |(texts, opened, options)| {
        paths.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text).unwrap());
        read_in_each_way(&File::open(&paths[*opened]).unwrap(), options);
    });
}

#[test]
fn message_files() {
    fuzz_files(1000, |random| damaged(random, &MESSAGES, &MESSAGE_TOKENS));
    let tokens = [&MESSAGE_TOKENS[..], &["A", "A=B", ",", ";", " ", "\n"]].concat();
    fuzz_files(500, |random| format!("a## A={}", random.joined(&tokens, 8, "")));
}

#[test]
fn numbers() {
    let tokens = ["0", "1", "234", ".", ",", " ", "'", "-", "−", "(", ")", "€", "%", "e308", "inf", "\u{a0}"];
    fuzz_files(1000, |random| {
        let row = |_| format!("go\tgoes\t{}\t{}\n", random.joined(&tokens, 4, ""), random.pick(&["a", "b"]));
        format!("lemma\tform\tfreq\tclass\n{}", (0..2).map(row).join(""))
    });
}

#[test]
fn workbooks() {
    let values = r#"<row r="3"><c r="A3"><v>1.5</v></c><c t="inlineStr"><is><t>y</t></is></c></row>"#;
    let seeds = [
        xlsx(&(xlsx_cells(["A1", "B1"]) + &xlsx_cells(["A2", "B2"]) + values), "x"),
        ods(&(ods_rows(2, &[(2, "a"), (1, r#"b<text:s text:c="2"/>c"#), (9, "")]) + &ods_rows(3, &[(1, "")]))),
    ];
    assert!(seeds.iter().all(|seed| read(&workbook(seed), &Options::default()).is_ok()));
    let tokens = [
        "<",
        "/>",
        "XFD",
        "1048576",
        "9999",
        "</row>",
        "<c/>",
        " t=\"e\"",
        "&amp;",
        "&#0;",
        "<table:table-row>",
    ];
    let make = |random: &mut Mutator| {
        let mut parts = random.pick(&seeds);
        let part = random.maybe(&[0, 1, 2, 3]).unwrap_or(usize::MAX).min(parts.len() - 1);
        parts[part].1 = random.text(&parts[part].1, &tokens);
        parts
    };
    fuzz(1000, make, |parts| read_in_each_way(&workbook(parts), &Options::default()));
    let archives = seeds.each_ref().map(zipped);
    let make = |random: &mut Mutator| {
        let mut bytes = random.pick(&archives);
        let place = random.below(bytes.len());
        bytes[place] = random.pick(&[0, 1, 8, 0x7f, 0xff]);
        bytes
    };
    fuzz(300, make, |bytes| read_in_each_way(&File::new("data.xlsx", bytes.clone()), &Options::default()));
}

#[test]
fn lexicons() {
    let seeds = [
        "word,class\nwalk,VB NN\nthe,DT\n",
        "tool: fork, axe\nfood: pie\n",
        "# c\nfork\naxe\n",
        "s\tv\tn\np\t-\t0\nm\t+\t+\n",
    ];
    let cells = ["", "a", "a:", ": a", "+", "-", "0", "1", "word", "class", "#"];
    let make = |random: &mut Mutator| match random.below(2) {
        0 => damaged(random, &seeds, &cells),
        _ => grid(random, &cells),
    };
    fuzz(2000, make, |text| {
        let entries = located(read_lexicon(&file(text))).unwrap_or_default();
        assert!(entries.iter().all(|(word, class)| ![*word, class.name].contains(&Symbol::BLANK)));
    });
}

#[test]
fn wug_files() {
    let seeds = [
        "stem,form,rating,rate,tags\nspling,splinged,4.5,0.5,V;PST\nspling,splang,\"5,25\",,V;PST\n",
        "participant\tstem\tform\tcondition\tclass\tcount\np1\tɹaɪf\tɹoʊf\tc\tirregular\t2\n",
    ];
    let data = [(2, false), (4, false), (5, false), (5, true)].map(|(sheet, phonemes)| {
        let Reading { schema, examples, .. } = reading(SHEETS[sheet]);
        Dataset::new(Schema { phonemes, ..schema }, examples)
    });
    let make = |random: &mut Mutator| {
        let text = match random.below(3) {
            0 => format!("stem\tform\tcount\n{}", grid(random, &["go", "ˈ", "/", "", "1", "1e308", "-1"])),
            _ => damaged(random, &seeds, &CELLS),
        };
        (text, random.below(data.len()))
    };
    fuzz(2000, make, |(text, which)| {
        let wugs = located(read_wugs(&file(text), &data[*which], &Options::default())).unwrap_or_default();
        assert!(wugs.iter().all(|wug| !wug.form.is_empty() && !wug.input.bindings.is_empty()));
        assert!(
            wugs::production_rates(&wugs, |_| true).iter().flatten().all(|rate| (0.0..=1.0).contains(rate))
        );
    });
}

#[test]
fn words_sentences_and_file_names() {
    let seeds = [
        "/tʃeɪndʒ/",
        "t\u{361}ʃɔɪs",
        "knight",
        "squabble",
        "“Isn't it?!”",
        "A= B:0.5 EVENT-SEM= C",
        "eng-train-low.tsv",
    ];
    fuzz(
        2000,
        |random| damaged(random, &seeds, &["e", "^", ":", "'s", "ˈ", "=", ".", "dev"]),
        |text| {
            for symbols in [english::pronounce(text), english::read_phonemes(text), tokenise(text, true)] {
                assert!(!symbols.contains(&Symbol::BLANK));
            }
            assert_sound(&comprehension::to_message(&text.split(' ').map(Symbol::new).collect_vec()));
            assert!(languages(std::slice::from_ref(text)).iter().all(|language| language.train == *text));
        },
    );
}

/// The named sets' files are damaged too.
#[test]
fn task_requests() {
    const VERBS: &str =
        "lemma_ipa\tpast_ipa\tpast_type2\tcelex_freq\tlemma_type\nɹ ˈaɪ f\tɹ aɪ f t\tRegulars\t3\tCore\n";
    let seeds =
        ["wugs:stress=kept", "wugs", "attachment-wsj-no-of:test=devset", "sentences:grammar=verb-final"];
    let make = |random: &mut Mutator| {
        let seed = random.pick(&seeds);
        let request = if random.below(2) == 0 {
            seed.to_owned()
        } else {
            random.text(seed, &[":", "=", ":stress=dropped"])
        };
        (request, damaged(random, &[VERBS, SHEETS[7]], &["#", "ə d"]))
    };
    fuzz(500, make, |(request, text)| match Task::load_from(request, &|_| Ok(file(text))) {
        Ok(source) => assert!(
            TASKS.iter().any(|task| request.starts_with(task.name) && task.kind == source.schema().kind)
        ),
        Err(Error::Request(message)) => assert!(message.starts_with("unknown "), "{message}"),
        outcome => _ = located(outcome),
    });
}

fn protocol(random: &mut Mutator) -> Protocol {
    Protocol {
        split_by: random.maybe(SplitBy::ALL).unwrap_or(SplitBy::Lemma),
        train_sizes: random.pick(&[vec![1], vec![2, 4], vec![3]]),
        test_size: random.maybe(&[1, 3]),
        dev_share: random.maybe(&[0.01, 0.5, 0.99]),
        folds: random.pick(&[2, 3, usize::MAX]),
        ..Protocol::new(random.pick(Sampling::ALL), 1)
    }
}

fn assert_splits(outcome: Result<Vec<Split>>) {
    match outcome {
        Ok(splits) => {
            for split in splits {
                assert!(!split.train.is_empty() && !split.test.is_empty());
                split.train.iter().for_each(|example| assert_sound(&example.input));
            }
        }
        Err(Error::Request(message)) => assert!(!message.is_empty()),
        outcome => _ = located(outcome),
    }
}

#[test]
fn grammars() {
    let check = |(text, sampling): &(String, Sampling)| {
        let protocol = Protocol { train_sizes: vec![2], test_size: Some(1), ..Protocol::new(*sampling, 1) };
        if let Some(grammar) = located(Grammar::parse("data.grammar", text)) {
            assert_splits(protocol.draw(&Source::Generated(grammar.into()), 0));
        }
    };
    assert!(GRAMMARS.iter().all(|text| Grammar::parse("g", text).is_ok()));
    let tokens = [&GRAMMAR_TOKENS[..], &ITEMS].concat();
    fuzz(500, |random| (damaged(random, &GRAMMARS, &tokens), Sampling::Disjoint), check);
    let make = |random: &mut Mutator| {
        let [s, n, v] = [0; 3].map(|_| random.joined(&ITEMS, 5, " "));
        let directive = random.pick(&[
            "",
            "outputs o",
            "longest 5",
            "comprehension",
            "distinct <n>",
            "probe p 2 <n> <s>",
        ]);
        (format!("s = {s} | X:c* +P\nn = {n} | Y:c*\nv = {v}\n{directive}"), Sampling::Pac)
    };
    fuzz(500, make, check);
}

#[test]
fn protocols() {
    let make = |random: &mut Mutator| {
        let rows = random.below(9);
        let row = |_| {
            format!(
                "{0}\t{0}s\tV;{1}\t{2}\n",
                random.pick(&["a", "b", "c", "d"]),
                random.below(3),
                random.pick(&["0", "1", "1e-320", "1e18"])
            )
        };
        let text = format!("lemma\tform\ttags\tfreq\ne\tes\tV;0\t0\n{}", (0..rows).map(row).join(""));
        let mut protocol = protocol(random);
        protocol.train_sizes.truncate(random.below(3));
        (text, protocol, random.below(4))
    };
    fuzz(1000, make, |(text, protocol, draw)| {
        let Reading { schema, examples, .. } =
            read(&file(text), &Options { kind: Some(Kind::Inflection), ..Options::default() }).unwrap();
        assert_splits(protocol.draw(&Dataset::new(schema, examples).into(), *draw));
    });
    let sources =
        GRAMMARS.map(|text| Source::Generated(Grammar::parse("data.grammar", text).unwrap().into()));
    fuzz(
        20,
        |random| (protocol(random), random.below(sources.len())),
        |(protocol, source)| {
            assert_splits(protocol.draw(&sources[*source], 1));
        },
    );
}
