//! Picks the lines of a change that are worth showing.

use recheck::review::{Difference, Piece, Row};

/// A line of a unified diff.
pub(super) enum DiffLine<'a> {
    Same(&'a [Piece]),
    Old(&'a [Piece]),
    New(&'a [Piece]),
    Gap,
}

impl<'a> DiffLine<'a> {
    pub(super) fn sign_and_pieces(&self) -> (char, &'a [Piece]) {
        match self {
            Self::Same(pieces) => (' ', pieces),
            Self::Old(pieces) => ('-', pieces),
            Self::New(pieces) => ('+', pieces),
            Self::Gap => ('…', &[]),
        }
    }
}

/// The stretches of rows that differ by `least` or more, with `context` rows around them.
pub(super) fn hunks(rows: &[Row], least: Difference, context: usize) -> Vec<&[Row]> {
    let mut ranges: Vec<std::ops::Range<usize>> = Vec::new();
    for (at, _) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.difference() >= least)
    {
        let range = at.saturating_sub(context)..rows.len().min(at + 1 + context);
        match ranges.last_mut() {
            Some(last) if last.end >= range.start => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges.into_iter().map(|range| &rows[range]).collect()
}

/// Every difference, with some context.
pub(super) fn whole(rows: &[Row]) -> Vec<DiffLine<'_>> {
    unified(rows, Difference::Renamed, 2)
}

/// At most `limit` lines, with the greatest differences.
pub(super) fn sample(rows: &[Row], limit: usize) -> Vec<DiffLine<'_>> {
    let greatest = rows.iter().map(Row::difference).max();
    let greatest = greatest.unwrap_or(Difference::None);
    let mut lines = unified(rows, greatest, 1);
    // A move shows only against a line that stays.
    if lines.len() > limit && greatest != Difference::Moved {
        lines = unified(rows, greatest, 0);
    }
    if lines.len() > limit {
        let differing = lines
            .iter()
            .position(|line| !matches!(line, DiffLine::Same(_)));
        lines.drain(..differing.unwrap_or(0));
        lines.truncate(limit);
        lines.pop_if(|line| matches!(line, DiffLine::Gap));
    }
    lines
}

/// Each old line stands right above the new one that it is compared with. A row that differs by less than
/// `least` is shown as it is now, if it still is.
fn unified(rows: &[Row], least: Difference, context: usize) -> Vec<DiffLine<'_>> {
    let mut lines = Vec::new();
    for hunk in hunks(rows, least, context) {
        lines.extend((!lines.is_empty()).then_some(DiffLine::Gap));
        for row in hunk {
            if row.difference() < least {
                lines.extend((!row.new.is_empty()).then_some(DiffLine::Same(&row.new)));
            } else {
                lines.extend((!row.old.is_empty()).then_some(DiffLine::Old(&row.old)));
                lines.extend((!row.new.is_empty()).then_some(DiffLine::New(&row.new)));
            }
        }
    }
    lines
}
