//! Picks the lines of a change that are worth showing.

use std::ops::Range;

use itertools::Itertools;

use crate::wording;
use crate::{Difference, LinePair, Piece};

/// A line of a unified diff.
pub(super) enum DiffLine<'a> {
    Same(&'a [Piece]),
    Old(&'a [Piece]),
    New(&'a [Piece]),
    Ellipsis,
}

impl<'a> DiffLine<'a> {
    pub(super) fn sign_and_pieces(&self) -> (char, &'a [Piece]) {
        match self {
            Self::Same(pieces) => (' ', pieces),
            Self::Old(pieces) => ('-', pieces),
            Self::New(pieces) => ('+', pieces),
            Self::Ellipsis => ('…', &[]),
        }
    }
}

/// The stretches of wanted rows, with `context` rows around them.
pub(super) fn hunks(
    rows: &[LinePair],
    is_wanted: impl Fn(&LinePair) -> bool,
    context: usize,
) -> Vec<&[LinePair]> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| is_wanted(row)) {
        let range = at.saturating_sub(context)..rows.len().min(at + 1 + context);
        match ranges.last_mut() {
            Some(last) if last.end >= range.start => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges.into_iter().map(|range| &rows[range]).collect()
}

pub(super) fn differs(row: &LinePair) -> bool {
    row.difference() != Difference::None || is_suspect(row)
}

fn is_suspect(row: &LinePair) -> bool {
    row.is_suspect != [false; 2]
}

/// Every difference, with some context.
pub(super) fn whole(rows: &[LinePair]) -> Vec<DiffLine<'_>> {
    unified(&hunks(rows, differs, 2), Difference::Renamed)
}

/// At most `limit` lines with the greatest differences: if possible, those that the title speaks of.
pub(super) fn sample<'a>(rows: &'a [LinePair], title: &str, limit: usize) -> Vec<DiffLine<'a>> {
    if rows.iter().any(is_suspect) {
        return unified(&hunks(rows, is_suspect, 0), Difference::None);
    }
    let greatest = rows
        .iter()
        .map(LinePair::difference)
        .max()
        .unwrap_or(Difference::None);
    let is_greatest = |row: &LinePair| row.difference() == greatest;
    let is_titled = |row: &LinePair| is_greatest(row) && is_named_in(title, row);
    let is_wanted: &dyn Fn(&LinePair) -> bool = if rows.iter().any(is_titled) {
        &is_titled
    } else {
        &is_greatest
    };

    let mut lines = unified(&hunks(rows, is_wanted, 1), greatest);
    // A move shows only against a line that stays.
    if lines.len() > limit && greatest != Difference::Moved {
        lines = unified(&hunks(rows, is_wanted, 0), greatest);
    }
    if lines.len() > limit {
        let differing = lines
            .iter()
            .position(|line| !matches!(line, DiffLine::Same(_)));
        lines.drain(..differing.unwrap_or(0));
        let cuts_pair = matches!(
            lines.get(limit - 1..=limit),
            Some([DiffLine::Old(_), DiffLine::New(_)])
        );
        lines.truncate(limit - usize::from(cuts_pair));
        lines.pop_if(|line| matches!(line, DiffLine::Ellipsis));
    }
    lines
}

/// The differences from the first in which `word` occurs, in about `limit` lines. A long stretch of old lines
/// is cut short, so that new ones show too.
pub(super) fn from_word<'a>(rows: &'a [LinePair], word: &str, limit: usize) -> Vec<DiffLine<'a>> {
    let word = wording::code(word);
    let first = rows
        .iter()
        .position(|row| differs(row) && is_named_in(&word, row));
    let all = whole(&rows[first.unwrap_or(0).saturating_sub(1)..]);
    let stretches = all
        .into_iter()
        .chunk_by(|line| matches!(line, DiffLine::Old(_)));
    let shortened = stretches.into_iter().flat_map(|(is_old, mut lines)| {
        let first = lines
            .by_ref()
            .take(if is_old { limit / 2 } else { limit })
            .collect_vec();
        first
            .into_iter()
            .chain(lines.next().map(|_| DiffLine::Ellipsis))
    });
    shortened.take(limit).collect()
}

fn is_named_in(title: &str, row: &LinePair) -> bool {
    let is_in_row = |code: &str| {
        row.old
            .iter()
            .chain(&row.new)
            .any(|piece| piece.text.contains(code))
    };
    wording::parts(title).any(|(text, is_code)| is_code && is_in_row(text))
}

/// Each old line stands right above the new one that it is compared with. A row that differs by less than
/// `least` is shown as it is now, if it still is.
fn unified<'a>(hunks: &[&'a [LinePair]], least: Difference) -> Vec<DiffLine<'a>> {
    let mut lines = Vec::new();
    for &hunk in hunks {
        lines.extend((!lines.is_empty()).then_some(DiffLine::Ellipsis));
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
