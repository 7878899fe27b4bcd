use itertools::Itertools;
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::read::{File, MOST_BYTES, Options, read, read_lexicon};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Protocol, Sampling, Source};

use crate::archive::{Parts, ods, ods_rows, workbook, xlsx, xlsx_cells, zipped};
use crate::{assert_mentions, file, reading, refusal, written};

fn numbered(count: usize, write: impl Fn(usize) -> String) -> String {
    (0..count).map(write).collect()
}

#[test]
fn a_file_and_its_lines_are_bounded() {
    let sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.as_file().set_len(MOST_BYTES + 1).unwrap();
    assert_mentions(&File::open(sparse.path()).err().unwrap().to_string(), &["limit of 2 GiB"]);
    assert_mentions(&refusal(&"\n".repeat(20_000_001)), &["line 20000001", "20000000 lines"]);
    assert_mentions(&refusal(&format!("a,b\n{},b", "a".repeat(16 << 20))), &["line 2", "16 MiB"]);
}

#[test]
fn columns_and_cells_are_bounded() {
    let row = |width: usize| "a,".repeat(width - 1) + "b\n";
    assert_eq!(reading(&row(10_000).repeat(2)).schema.columns.len(), 10_000);
    assert_mentions(&refusal(&row(10_001)), &["line 1", "10000 columns"]);
    let header = |width| numbered(width, |column| format!("@attribute a{column} {{x,y}}\n")) + "@data\n";
    assert_mentions(&refusal(&header(10_001)), &["line 10001", "10000 columns"]);
    assert_mentions(&refusal(&(header(1000) + &"{}\n".repeat(200_001))), &["200000000 cells"]);
    assert_mentions(&refusal(&(header(2) + "{99999999999 x}\n")), &["line 4", "not the index"]);
    let long_values = header(2).replace('x', &"x".repeat(1 << 20)) + &"{}\n".repeat(2000);
    assert_mentions(&refusal(&long_values), &["sparse", "2 GiB"]);
}

#[test]
fn sequences_are_bounded() {
    let verbs = "lemma\tform\ttags\talt\ngo\tgoes\tV;PRS\t-\n";
    assert_eq!(reading(&format!("{verbs}go\t{}\tV\t-", "ä".repeat(500))).examples[1].target.len(), 500);
    for row in [format!("{}\tgoes\tV\t-", "a".repeat(501)), format!("go\tgoes\tV\t{}", "a".repeat(501))] {
        assert_mentions(&refusal(&format!("{verbs}{row}")), &["line 3", "500 symbols"]);
    }
    for text in [
        format!("{verbs}go\tgoes\t{}\t-", "V;".repeat(5001)),
        format!("{verbs}go\tgoes\tV\t{}", "a/".repeat(5001)),
        format!("text\tlabel\nit is so\ta\nit is{}\tb", "!".repeat(5000)),
        format!("a## A=B\n\n{}## A=B", "a ".repeat(5001)),
        format!("a## A=B\n\na## A={}", "B,".repeat(5001)),
    ] {
        assert_mentions(&refusal(&text), &["line 3", "5000 symbols"]);
    }
}

#[test]
fn one_symbol_is_bounded() {
    let long = "a".repeat(10_001);
    for text in
        [format!("text\tlabel\nit is {long}\tb"), format!("x,label\n{long},b"), format!("\na## A={long}")]
    {
        assert_mentions(&refusal(&text), &["line 2", "10000 bytes"]);
    }
    assert_mentions(&refusal(&format!("{long},label\n1,b")), &["name", "10000 bytes"]);
    let lexicon = read_lexicon(&file(&format!("a N\n{long} N")));
    assert_mentions(&lexicon.unwrap_err().to_string(), &["line 2", "10000 bytes"]);
}

#[test]
fn distinct_symbols_are_bounded() {
    let sentence = |line| (0..4000).map(|word| 4000 * line + word).join(" ") + "## A=B\n";
    assert_mentions(&refusal(&numbered(500, sentence)), &["line 500", "2000000 distinct symbols"]);
}

#[test]
fn an_error_quotes_only_the_ends_of_a_long_cell() {
    let message = refusal(&format!("a## A=B\na## A=B\na## A=B;{}", "é".repeat(100_000)));
    assert!(message.len() < 2000 && message.ends_with("is not ROLE=CONCEPT"), "{}", message.len());
}

fn workbook_refusal(parts: &Parts) -> String {
    read(&workbook(parts), &Options::default()).unwrap_err().to_string()
}

#[test]
fn an_archive_may_not_unpack_without_end() {
    let parts = xlsx(&" ".repeat(17 << 20), "x");
    assert_mentions(&workbook_refusal(&parts), &["unpacked", "16 MiB"]);

    // The same archive, but it declares the sheet to be small.
    let (mut bytes, size) = (zipped(&parts), (parts[4].1.len() as u32).to_le_bytes());
    for place in bytes.windows(4).positions(|window| window == size).collect_vec() {
        bytes[place + 2..place + 4].fill(0);
    }
    let outcome = read(&File::new("data.xlsx", bytes), &Options::default());
    assert_mentions(&outcome.unwrap_err().to_string(), &["not a readable workbook", "declared"]);
}

#[test]
fn a_workbook_costs_only_what_its_cells_hold() {
    let far_apart = xlsx(&xlsx_cells(["A1", "B1", "A1048576", "B1048576"]), "x");
    assert_eq!(written(&read(&workbook(&far_apart), &Options::default()).unwrap()), ["x -> x"; 2]);
    // LibreOffice pads a sheet to its full size with repeated empty cells.
    let padded = ods_rows(2, &[(2, "x"), (16_382, "")]) + &ods_rows(1_048_574, &[(16_384, "")]);
    assert_eq!(written(&read(&workbook(&ods(&padded)), &Options::default()).unwrap()), ["x -> x"; 2]);
}

#[test]
fn a_giant_sheet_is_refused() {
    let tall = (1..4000).map(|row| format!("A{row}")).chain(["NTP1".to_owned()]);
    let same_text = xlsx_cells((1..3000).map(|row| format!("A{row}")));
    for (parts, limit) in [
        (xlsx(&xlsx_cells(["A1", "XFD1048576"]), "x"), "10000 columns"),
        (xlsx(&xlsx_cells(tall), "x"), "30000000 cells"),
        (xlsx(&same_text, &"x".repeat(1 << 20)), "2 GiB"),
        (ods(&ods_rows(1_000_000, &[(90, "x")])), "30000000 cells"),
        (ods(&ods_rows(1, &[(16_000, ""), (1, "")]).repeat(2000)), "30000000 cells"),
        (ods(&ods_rows(100_000, &[(2, r#"<text:s text:c="30000"/>"#)])), "2 GiB"),
    ] {
        assert_mentions(&workbook_refusal(&parts), &["data.zip", "over the limit", limit]);
    }
}

fn grammar_refusal(text: &str) -> String {
    let draw = |grammar: Grammar| Protocol::new(Sampling::Pac, 1).draw(&Source::Generated(grammar.into()), 0);
    Grammar::parse("g", text).and_then(draw).map(drop).unwrap_err().to_string()
}

#[test]
fn a_grammar_is_bounded() {
    assert_mentions(&grammar_refusal(&" ".repeat((64 << 20) + 1)), &["64 MiB"]);
    let probes = numbered(101, |probe| format!("probe p{probe} 1 <s> <s>\n"));
    assert_mentions(&grammar_refusal(&format!("s = a\n{probes}")), &["line 102", "100 probes"]);
    for (line, limit) in [
        ("| w{1..1000000}".to_owned(), "1000000 choices"),
        ("| w{0..18446744073709551615}".to_owned(), "1000000 choices"),
        (format!("| w{{1..900000}} {}", "a ".repeat(50)), "64 MiB"),
        (format!("| {}", "a".repeat(1001)), "1000 bytes"),
        (format!("outputs {}", numbered(1001, |output| format!("o{output} "))), "1000 outputs"),
        (format!("words <s> : {}\n| w{{1..5000}}", "c ".repeat(2001)), "10000000 entries"),
        (format!("distinct {}\n| w{{1..5000}}", "<s> ".repeat(2001)), "10000000 entries"),
        ("longest 100001".to_owned(), "1 to 100000"),
    ] {
        assert_mentions(&grammar_refusal(&format!("s = a\n{line}")), &["g, line 2", limit]);
    }
}

#[test]
fn a_derivation_is_bounded() {
    let chain = |uses: &str| {
        numbered(2000, |rule| format!("r{rule} = {}\n", uses.replace('N', &(rule + 1).to_string())))
            + "r2000 = a"
    };
    for (text, limit) in [
        (chain("<rN>"), "1000 rules"),
        (chain("<rN> <rN>"), "1000 rules"),
        (format!("s = {}", "a ".repeat(5001)), "5000 words"),
        (format!("s = {}{}", "X:a* ".repeat(2000), "Y=X ".repeat(10_000)), "5000 words"),
        (format!("s = Z:z* {}\nt = {}", "<t> ".repeat(900), "@t ".repeat(12_000)), "10000000 steps"),
        (format!("outputs o\ns = a {}", "[ @t ] ".repeat(4000)), "10000000 steps"),
    ] {
        assert_mentions(&grammar_refusal(&text), &["g, line", limit]);
    }
}

#[test]
fn a_generated_split_is_bounded() {
    assert_mentions(
        &grammar_refusal(&format!("outputs o\ns = {}", "a ".repeat(1500))),
        &["100000000 symbols"],
    );
    let refusal =
        |source: &Source, protocol: Protocol| protocol.draw(source, 0).map(drop).unwrap_err().to_string();
    let sized = |size| Protocol { train_sizes: vec![size], ..Protocol::new(Sampling::Pac, 1) };
    let slow = format!("s = X:a* {}", "[ ] ".repeat(100_000));
    let slow = Source::Generated(Grammar::parse("g", &slow).unwrap().into());
    assert_mentions(&refusal(&slow, sized(100_000)), &["2000000000 steps", "--train-size"]);

    let clauses = Task::load_named("clauses").unwrap();
    assert_mentions(&refusal(&clauses, sized(10_000_000)), &["100000000 symbols", "--train-size"]);
    assert_mentions(&refusal(&clauses, sized(usize::MAX)), &["1 to 10000000"]);
    let folds = Protocol { folds: usize::MAX, ..Protocol::new(Sampling::Kfold, 1) };
    assert_mentions(&refusal(&clauses, folds), &["--folds", "limit of 2501"]);
}
