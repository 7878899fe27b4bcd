//! Numbers and missing values as people type them.

use crate::Decimal;

/// Whether a cell of a nominal column says that its value is unknown.
pub(super) fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "NULL")
}

/// The same for a numeric column, where more marks can mean nothing else.
pub(super) fn is_missing_number(cell: &str) -> bool {
    const MARKS: [&str; 10] = ["-", "–", "—", ".", "na", "n/a", "n.a.", "nan", "null", "none"];
    !cell.ends_with(|last: char| last.is_ascii_digit())
        && (is_missing(cell) || MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark)))
}

/// Reads a finite number, which may have thousands separators and a currency or per cent sign.
pub(super) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if (decimal == Decimal::Point || !cell.contains(grouping))
        && let Ok(number) = cell.parse::<f64>()
    {
        return number.is_finite().then_some(number);
    }
    let is_decoration = |letter: char| letter.is_whitespace() || "$€£¥%".contains(letter);
    let cell = cell.trim_matches(is_decoration);
    // Accountants put the minus last, or brackets around the number.
    let in_brackets = cell.strip_circumfix('(', ')');
    let negated = cell.strip_prefix(['-', '−']).or(cell.strip_suffix('-')).or(in_brackets);
    let (sign, digits) = negated.map_or((1.0, cell), |digits| (-1.0, digits));
    let digits = digits.trim_matches(is_decoration);
    if !digits.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
        return None;
    }
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'']).collect();
    let well_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !well_grouped {
        return None;
    }
    let number: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
    number.is_finite().then_some(sign * number)
}

/// What one pass over a column shows about its type.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    pub numbers: usize,
    pub others: usize,
    /// The first cell that is no number, with its line.
    pub first_other: Option<(usize, String)>,
    needs_point: bool,
    needs_comma: bool,
    /// The first cell like `1,234` and the first like `1.234`: numbers under either mark.
    either_way: [Option<(usize, String)>; 2],
}

impl Evidence {
    /// After this many texts and no number, a column is nominal whatever follows.
    const ENOUGH_TEXTS: usize = 1000;

    pub fn add(&mut self, line: usize, cell: &str) {
        if (self.others > Self::ENOUGH_TEXTS && self.numbers == 0) || is_missing_number(cell) {
            return;
        }
        if self.is_plain_number(cell) {
            self.numbers += 1;
            return;
        }
        let point = parse(cell, Decimal::Point);
        let settled = point.is_some() && (self.needs_point || !cell.contains([',', '.']));
        let comma = if settled { point } else { parse(cell, Decimal::Comma) };
        match (point, comma) {
            (None, None) => {
                self.others += 1;
                self.first_other.get_or_insert_with(|| (line, cell.to_owned()));
                return;
            }
            (Some(_), None) => self.needs_point = true,
            (None, Some(_)) => self.needs_comma = true,
            (point, comma) if point != comma => {
                self.either_way[usize::from(!cell.contains(','))]
                    .get_or_insert_with(|| (line, cell.to_owned()));
            }
            _ => {}
        }
        self.numbers += 1;
    }

    /// Whether a cell is surely a finite number, and says nothing new about the mark.
    fn is_plain_number(&self, cell: &str) -> bool {
        let digits = cell.strip_prefix('-').unwrap_or(cell);
        let mut others = digits.bytes().filter(|byte| !byte.is_ascii_digit());
        digits.starts_with(|first: char| first.is_ascii_digit())
            && digits.len() <= f64::MAX_10_EXP as usize
            && others.next().is_none_or(|other| self.needs_point && other == b'.' && others.next().is_none())
    }

    /// Whether the column is meant to be numeric, so that its other cells are mistakes.
    pub fn is_nearly_numeric(&self) -> bool {
        self.numbers >= 9 * self.others || (self.numbers > self.others && self.required_mark().is_some())
    }

    /// The mark that some cell of the column can only be read with.
    pub fn required_mark(&self) -> Option<Decimal> {
        (self.needs_point.then_some(Decimal::Point)).or(self.needs_comma.then_some(Decimal::Comma))
    }

    /// A cell that cannot be read without knowing the mark. `1.234` counts only where decimal
    /// commas are to be expected.
    pub fn ambiguous_cell(&self, commas_expected: bool) -> Option<&(usize, String)> {
        self.either_way[0].as_ref().or(self.either_way[1].as_ref().filter(|_| commas_expected))
    }
}
