//! `table.tex`, to put into a paper, and `report.tex`, which compiles by itself.

use itertools::Itertools;

use super::document::Block;
use super::tables::Table;
use crate::terminal::printable;

fn escape(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        // At the start of a row, these would be read as arguments of the `\\` before it.
        '[' | ']' | '*' => format!("{{{letter}}}"),
        _ => letter.to_string(),
    };
    printable(text).chars().map(escape).collect::<String>().replace("--", "-{}-").replace('–', "--")
}

/// The column specification, and the rules and rows.
fn body(table: &Table) -> (String, String, String) {
    let column = |column| match column {
        _ if table.is_numeric(column) => "r",
        _ if column < table.names => "l",
        _ => "p{3.2cm}",
    };
    let line = |cells: &Vec<String>| format!("{} \\\\\n", cells.iter().map(|cell| escape(cell)).join(" & "));
    let head = format!("\\toprule\n{}\\midrule\n", line(&table.header));
    (
        (0..table.header.len()).map(column).collect(),
        head,
        table.rows.iter().map(line).join("") + "\\bottomrule\n",
    )
}

pub fn tables(tables: &[Table]) -> String {
    let float = |table: &Table| {
        let ((columns, head, rows), caption) = (body(table), escape(&table.caption));
        format!(
            "\\begin{{table}}[htbp]\n\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n\\caption{{{caption}}}\n\
             \\begin{{tabular}}{{{columns}}}\n{head}{rows}\\end{{tabular}}\n\\end{{table}}\n"
        )
    };
    format!("% Needs \\usepackage{{booktabs}}.\n{}", tables.iter().map(float).join("\n"))
}

pub fn document(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Block::Title(text) => format!("{{\\LARGE {}}}\n", escape(text)),
        Block::Heading(text) => format!("\\section*{{{}}}\n", escape(text)),
        Block::Listing(text) => {
            let line = |line: &str| format!("\\mbox{{}}{}\\par\n", escape(line).replace("  ", "~~"));
            format!(
                "{{\\ttfamily\\footnotesize\\raggedright\\parskip=0pt\n{}}}\n",
                text.lines().map(line).join("")
            )
        }
        Block::Paragraph(text) => escape(text) + "\n",
        Block::List(items) => items.iter().map(|item| escape(item) + "\n").join("\n"),
        Block::Table(table) | Block::Detail(_, table) => {
            let ((columns, head, rows), caption) = (body(table), escape(&table.caption));
            format!(
                "{caption}\n{{\\footnotesize\\begin{{longtable}}{{{columns}}}\n{head}\\endhead\n{rows}\\end{{longtable}}}}\n"
            )
        }
        Block::Plots(plots) => plots
            .iter()
            .map(|plot| format!("\\includegraphics[width=0.49\\textwidth]{{plots/{}.png}}\n", plot.name))
            .collect(),
    };
    format!(
        "\\documentclass{{article}}\n\\usepackage[margin=2cm]{{geometry}}\n\\usepackage{{booktabs,graphicx,longtable}}\n\
         \\setlength{{\\parindent}}{{0pt}}\\setlength{{\\parskip}}{{1ex}}\n\\begin{{document}}\n{}\\end{{document}}\n",
        blocks.iter().map(block).join("\n")
    )
}
