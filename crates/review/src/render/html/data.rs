//! The changes, as the page's script reads them.

use maud::{Markup, PreEscaped};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use recheck_base::wording::printable;
use serde::Serialize;

use crate::render::digest::{self, Digest};
use crate::render::excerpt;
use crate::{Difference, Entry, Figure, Kind, LinePair, Piece};

const CONTEXT: usize = 3;

#[derive(Serialize)]
struct ChangeRecord<'a> {
    path: String,
    line: usize,
    function: String,
    prefixes: &'a [String],
    kind: Kind,
    title: String,
    /// 0 for none.
    group: usize,
    size: usize,
    /// The figures that have changed, by name.
    growth: Vec<(&'static str, i64)>,
    other_edits: Option<&'static str>,
}

pub(super) fn changes(digest: &Digest<'_>) -> serde_json::Result<Markup> {
    let mut records = Vec::new();
    for Entry {
        test,
        change,
        group,
        ..
    } in &digest.report.entries
    {
        let growth = Figure::ALL
            .iter()
            .map(|&figure| (figure.name(), change.growth(figure)));
        records.push(ChangeRecord {
            path: printable(digest.path(test)),
            line: change.line,
            function: printable(&change.function),
            prefixes: &change.prefixes,
            kind: change.kind,
            title: printable(change.title()),
            group: group.unwrap_or(0),
            size: change.size,
            growth: growth.filter(|(_, by)| *by != 0).collect(),
            other_edits: digest::other_edits(test),
        });
    }
    Ok(in_script(&serde_json::to_string(&records)?))
}

/// One line for each change, so that only those in view need be parsed. It is a list of hunks, each a list
/// of rows, each the old side and, if that differs, the new.
pub(super) fn rows(digest: &Digest<'_>) -> serde_json::Result<Markup> {
    let line = |entry: &Entry<'_>| {
        let rows = entry.change.rows();
        let hunks = excerpt::hunks(&rows, excerpt::differs, CONTEXT);
        let hunks: Vec<Vec<_>> = hunks
            .iter()
            .map(|hunk| hunk.iter().map(sides).collect())
            .collect();
        Ok(serde_json::to_string(&hunks)? + "\n")
    };
    let lines: serde_json::Result<String> = digest.report.entries.par_iter().map(line).collect();
    Ok(in_script(&lines?))
}

/// A piece is the first letter of its class, and its text.
fn sides(row: &LinePair) -> Vec<Vec<String>> {
    let piece =
        |piece: &Piece| class_of(piece.difference)[..1].to_owned() + &printable(&piece.text);
    let sides = if excerpt::differs(row) { 2 } else { 1 };
    [&row.old, &row.new][..sides]
        .iter()
        .map(|side| side.iter().map(piece).collect())
        .collect()
}

pub(super) fn class_of(difference: Difference) -> &'static str {
    match difference {
        Difference::None => "same",
        Difference::Renamed => "renamed",
        Difference::Moved => "moved",
        _ => "changed",
    }
}

/// Only `<` can end a script, and JSON has it only in strings.
fn in_script(json: &str) -> Markup {
    PreEscaped(json.replace('<', "\\u003c"))
}
