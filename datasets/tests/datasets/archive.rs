//! Workbooks from their XML, to say what no spreadsheet program would.

use std::io::{Cursor, Write};

use wugbench_datasets::read::File;
use zip::write::SimpleFileOptions;

pub type Parts = Vec<(&'static str, String)>;

pub fn zipped(parts: &Parts) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        let method = if text.len() > 1 << 20 {
            zip::CompressionMethod::Deflated
        } else {
            zip::CompressionMethod::Stored
        };
        archive.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn workbook(parts: &Parts) -> File {
    File::new("data.zip", zipped(parts))
}

/// `shared` is the one shared string.
pub fn xlsx(rows: &str, shared: &str) -> Parts {
    let related = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    vec![
        ("_rels/.rels", related("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", related("worksheet", "worksheets/sheet1.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="s" r:id="a"/></sheets></workbook>"#.into()),
        ("xl/sharedStrings.xml", format!(r#"<sst uniqueCount="1"><si><t>{shared}</t></si></sst>"#)),
        (
            "xl/worksheets/sheet1.xml",
            format!(r#"<worksheet><dimension ref="A1:B2"/><sheetData>{rows}</sheetData></worksheet>"#),
        ),
    ]
}

/// A row that has the shared string at each of these places, such as `B2`.
pub fn xlsx_cells<S: std::fmt::Display>(places: impl IntoIterator<Item = S>) -> String {
    let cells = places.into_iter().map(|place| format!(r#"<c r="{place}" t="s"><v>0</v></c>"#));
    format!("<row>{}</row>", cells.collect::<String>())
}

pub fn ods(rows: &str) -> Parts {
    vec![
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml", "<manifest:manifest/>".into()),
        (
            "content.xml",
            format!(r#"<office:body><table:table table:name="s">{rows}</table:table></office:body>"#),
        ),
    ]
}

/// Copies of a row, which has so many copies of each text.
pub fn ods_rows(copies: u32, cells: &[(u32, &str)]) -> String {
    let cell = |&(copies, text): &(u32, &str)| {
        let start = format!(r#"<table:table-cell table:number-columns-repeated="{copies}""#);
        match text {
            "" => format!("{start}/>"),
            _ => format!(r#"{start} office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#),
        }
    };
    let cells: String = cells.iter().map(cell).collect();
    format!(r#"<table:table-row table:number-rows-repeated="{copies}">{cells}</table:table-row>"#)
}
