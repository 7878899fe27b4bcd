//! `report.html`: one file that needs no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::Block;
use super::tables::Table;

/// The columns before the learners' answers: input, tags and target.
const ITEM_COLUMNS: usize = 3;

fn table(table: &Table) -> Markup {
    let class = |column| table.is_numeric(column).then_some("n");
    html! {
        p.caption { (table.caption) }
        div.scroll { table {
            thead { tr { @for (column, name) in table.header.iter().enumerate() { th class=[class(column)] { (name) } } } }
            tbody { @for row in &table.rows {
                "\n" tr { @for (column, cell) in row.iter().enumerate() { td class=[class(column)] { (cell) } } }
            } }
        } }
    }
}

fn disagreements(tables: &[Table]) -> Markup {
    html! {
        h2 { "Where the learners disagree" }
        p { "Test items at the largest training size, each listed once. Wrong answers are marked, and $ is a blank inside an answer." }
        @for table in tables {
            details.items open[tables.len() == 1] {
                summary { (table.caption) }
                p.filters {
                    input type="search" placeholder="Filter by any text" aria-label="Filter by any text";
                    @for (name, is_wrong) in [("Right", false), ("Wrong", true)] {
                        label { (name) ": " select data-wrong=(is_wrong) {
                            option value="" { "any learner" }
                            @for (column, label) in table.header.iter().enumerate().skip(ITEM_COLUMNS) { option value=(column) { (label) } }
                        } }
                    }
                    output { (table.rows.len()) " shown" }
                }
                div.scroll { table {
                    thead { tr { @for name in &table.header { th { (name) } } } }
                    tbody { @for row in &table.rows {
                        "\n" tr { @for (column, cell) in row.iter().enumerate() {
                            td class=[(column >= ITEM_COLUMNS && *cell != row[ITEM_COLUMNS - 1]).then_some("wrong")] { (cell) }
                        } }
                    } }
                } }
            }
        }
    }
}

pub fn render(name: &str, blocks: &[Block], items: &[Table]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "wugbench: " (name) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                @for block in blocks {
                    "\n"
                    @match block {
                        Block::Title(text) => h1 { (text) },
                        Block::Heading(text) => h2 { (text) },
                        Block::Listing(text) => pre.scroll { (text) },
                        Block::Paragraph(text) => p { (text) },
                        Block::List(items) => ul { @for item in items { li { (item) } } },
                        Block::Table(contents) => (table(contents)),
                        Block::Detail(title, contents) => details { summary { (title) } (table(contents)) },
                        // The plotting library escapes the text in its SVG.
                        Block::Plots(plots) => div.plots { @for plot in plots { figure role="img" aria-label=(plot.title) { (PreEscaped(&plot.svg)) } } },
                    }
                }
                @if !items.is_empty() { (disagreements(items)) }
                script { (PreEscaped(include_str!("report.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}
