//! `report.md`.

use itertools::Itertools;

use super::document::Block;
use super::tables::Table;
use crate::terminal::printable;

fn escape(text: &str) -> String {
    let escape = |letter: char| match letter {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '$' | '~' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

fn table(table: &Table) -> String {
    let line = |cells: &Vec<String>| format!("| {} |\n", cells.iter().map(|cell| escape(cell)).join(" | "));
    let rule: String = (0..table.header.len())
        .map(|column| if table.is_numeric(column) { "--:|" } else { "---|" })
        .collect();
    format!(
        "{}\n\n{}|{rule}\n{}",
        escape(&table.caption),
        line(&table.header),
        table.rows.iter().map(line).join("")
    )
}

pub fn render(blocks: &[Block]) -> String {
    let block = |block: &Block| match block {
        Block::Title(text) => format!("# {}\n", escape(text)),
        Block::Heading(text) => format!("## {}\n", escape(text)),
        Block::Listing(text) => {
            text.lines().map(|line| format!("    {}", printable(line)).trim_end().to_owned() + "\n").collect()
        }
        Block::Paragraph(text) => escape(text) + "\n",
        Block::List(items) => items.iter().map(|item| format!("- {}\n", escape(item))).collect(),
        Block::Table(contents) | Block::Detail(_, contents) => table(contents),
        Block::Plots(plots) => plots
            .iter()
            .map(|plot| format!("![{}](plots/{}.svg)\n", escape(&plot.title), plot.name))
            .collect(),
    };
    blocks.iter().map(block).join("\n")
}
