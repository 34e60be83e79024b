//! The report, as the page's script reads it. Tests and changes are referred to by their indices.

use std::collections::HashMap;
use std::ptr;

use itertools::Itertools;
use maud::Html;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use recheck_base::wording::printable;
use serde_json::{Value, json};

use crate::render::digest::{self, Digest, Section};
use crate::render::excerpt;
use crate::{Comparison, Difference, Entry, Figure, Flow, LinePair, Piece};

const CONTEXT: usize = 3;
const EXAMPLE_LINES: usize = 6;

/// Each by its address.
struct Indices {
    tests: HashMap<usize, usize>,
    changes: HashMap<usize, usize>,
}

impl Indices {
    fn test(&self, test: &Comparison) -> usize {
        self.tests[&ptr::from_ref(test).addr()]
    }

    fn change(&self, entry: &Entry<'_>) -> usize {
        self.changes[&ptr::from_ref(entry.change).addr()]
    }
}

/// A pair of all but the changes, and the changes.
pub(super) fn report(digest: &Digest<'_>, sections: &[Section<'_>]) -> serde_json::Result<Html> {
    let report = digest.report;
    let indices = Indices {
        tests: report
            .tests
            .iter()
            .map(|&test| ptr::from_ref(test).addr())
            .zip(0..)
            .collect(),
        changes: report
            .entries
            .iter()
            .map(|entry| ptr::from_ref(entry.change).addr())
            .zip(0..)
            .collect(),
    };
    let test = |test: &&Comparison| json!({"path": printable(digest.path(test)), "edits": digest::other_edits(test)});
    let mut data = json!({
    "folder": printable(digest.folder),
    "isOfCompilers": digest.is_of_compilers,
    "figures": Figure::ALL.iter().map(|figure| figure.name()).collect_vec(),
    "kinds": digest.kinds().map(|(kind, _)| kind).collect_vec(),
    "tests": report.tests.iter().map(test).collect_vec(),
    });
    for section in sections {
        data[super::name(section)] = rows_of(section, &indices).into();
    }
    let changes = report
        .entries
        .par_iter()
        .map(|entry| serde_json::to_string(&change(entry, &indices)));
    let changes: Vec<String> = changes.collect::<Result<_, _>>()?;
    Ok(in_script(&format!("[{data},[{}]]", changes.join(","))))
}

fn change(entry: &Entry<'_>, indices: &Indices) -> Value {
    let change = entry.change;
    let each = |value: &dyn Fn(Figure) -> i64| {
        Figure::ALL
            .iter()
            .map(|&figure| value(figure))
            .collect_vec()
    };
    json!({
        "test": indices.test(entry.test),
        "line": change.line,
        "function": printable(&change.function),
        "comment": change.comment.as_deref().map(printable),
        "prefixes": change.prefixes,
        "kind": change.kind,
        "title": printable(change.title()),
        "group": entry.group.unwrap_or(0),
        "size": change.size,
        "isUnseen": change.flow == Flow::UnknownTarget,
        "before": each(&|figure| figure.of(&change.before)),
        "after": each(&|figure| figure.of(&change.after)),
        "growth": each(&|figure| change.growth(figure)),
        "opcodes": change.opcode_growth.iter().map(|(opcode, by)| (printable(opcode), by)).collect_vec(),
    })
}

/// What the script cannot work out from the changes.
fn rows_of(section: &Section<'_>, indices: &Indices) -> Vec<Value> {
    match section {
        Section::FailingChecks(checks) => checks.iter().map(|check| json!({
            "test": indices.test(check.test),
            "line": check.line,
            "text": printable(check.text),
            "change": check.entry.map(|entry| indices.change(&entry)),
        })).collect(),
        Section::FailingCommands(commands) => commands.iter().map(|failing| json!({
            "test": indices.test(failing.test),
            "line": failing.line,
            "message": printable(failing.message),
            "command": printable(failing.command),
        })).collect(),
        Section::Losses(losses) => losses.iter().map(|loss| json!({
            "test": indices.test(loss.test),
            "cause": printable(&loss.cause),
            "functions": printable(&loss.functions.join(", ")),
        })).collect(),
        Section::Flow(entries, _) => entries.iter().map(|entry| json!({
            "test": indices.test(entry.test),
            "change": indices.change(entry),
            "suspects": entry.change.suspects().iter().flatten().map(|line| printable(line)).collect_vec(),
        })).collect(),
        _ => Vec::new(),
    }
}

/// One line for each change, so that only those in view need be parsed. It has the change's hunks, each
/// a list of rows, and its lines as the example of a group.
pub(super) fn rows(digest: &Digest<'_>) -> serde_json::Result<Html> {
    let line = |entry: &Entry<'_>| {
        let rows = entry.change.rows();
        let hunks = excerpt::hunks(&rows, excerpt::differs, CONTEXT);
        let hunks = hunks
            .iter()
            .map(|hunk| hunk.iter().map(row).collect_vec())
            .collect_vec();
        let is_example = entry.group.is_some() && entry.change.kind.has_both_sides();
        let sample =
            is_example.then(|| excerpt::sample(&rows, entry.change.title(), EXAMPLE_LINES));
        let sample = sample
            .iter()
            .flatten()
            .map(|line| line.sign_and_pieces())
            .map(|(sign, line)| (sign, pieces(line)));
        Ok(serde_json::to_string(&(hunks, sample.collect_vec()))? + "\n")
    };
    let lines: serde_json::Result<String> = digest.report.entries.par_iter().map(line).collect();
    Ok(in_script(&lines?))
}

/// The two line numbers, negative for a suspect and 0 for none, the old side and, if it differs, the new.
fn row(row: &LinePair) -> (i64, i64, Vec<Vec<String>>) {
    let number = |side: usize| {
        row.numbers[side].map_or(0, i64::from) * if row.is_suspect[side] { -1 } else { 1 }
    };
    let sides = if excerpt::differs(row) { 2 } else { 1 };
    (
        number(0),
        number(1),
        [&row.old, &row.new][..sides]
            .iter()
            .map(|side| pieces(side))
            .collect(),
    )
}

/// Each piece is the first letter of its class, and its text.
fn pieces(line: &[Piece]) -> Vec<String> {
    let class = |piece: &Piece| match piece.difference {
        Difference::None => 's',
        Difference::Renamed => 'r',
        Difference::Moved => 'm',
        Difference::Changed => 'c',
    };
    line.iter()
        .map(|piece| format!("{}{}", class(piece), printable(&piece.text)))
        .collect()
}

/// Only `<` can end a script, and JSON has it only in strings.
fn in_script(json: &str) -> Html {
    Html::from_already_escaped(json.replace('<', "\\u003c"))
}
