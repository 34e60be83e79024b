//! Says what went wrong, and what to do about it.

mod advice;
mod generators;
mod guards;
pub(crate) mod skips;
mod tools;

use std::mem::discriminant;
use std::path::Path;

use itertools::Itertools;
use recheck::{Error, ErrorKind, Outcome, Warning};

use advice::Advice;

use crate::args::Args;
use crate::message::Diagnostic;

/// A tool's output is cut to this many lines.
const MAX_OUTPUT_LINES: usize = 24;
/// A list of dropped checks or unchecked functions is cut to this many.
const MAX_LISTED: usize = 20;

fn advise(error: &Error, args: &Args) -> Option<Advice> {
    Some(match error.kind() {
        ErrorKind::Edited => Advice::help("your edit was kept; run recheck again"),
        ErrorKind::ReadOnly => {
            Advice::help("make it writable, or apply the patch that `--diff` prints")
        }
        ErrorKind::Conflict(_) => Advice::help(
            "resolve those by hand and run recheck again; it resolves the conflicts in generated checks",
        ),
        ErrorKind::Checks(error) => return generators::advise(error),
        other => return tools::advise(other).or_else(|| guards::advise(error, args)),
    })
}

pub(crate) fn error(error: &Error, args: &Args) -> Diagnostic {
    let Advice {
        mut notes,
        help,
        is_general,
    } = advise(error, args).unwrap_or_default();
    if let (ErrorKind::Run(_), Some(failure)) = (error.kind(), error.failure()) {
        notes.push(format!("the command was: {}", failure.command));
    }
    if !is_general && !matches!(error.kind(), ErrorKind::Io { .. } | ErrorKind::Edited) {
        notes.push("the file was not changed".into());
    }
    let position = error.position().filter(|_| !is_general);
    Diagnostic {
        message: error.kind().to_string(),
        path: (!is_general).then(|| error.path().display().to_string()),
        line: position.map(|position| position.line),
        source: position.map(|position| position.text.clone()),
        output: error
            .failure()
            .map(|failure| excerpt(&failure.message))
            .filter(|output| !output.is_empty()),
        notes,
        help,
        others: Vec::new(),
    }
}

/// The part of a tool's output that says why it stopped.
fn excerpt(output: &str) -> String {
    let lines = output
        .trim_end()
        .lines()
        .take_while(|line| {
            !line.starts_with("Input file: ") && !line.starts_with("Stack dump without")
        })
        .collect_vec();
    let is_frame = |line: &str| line.trim_start().starts_with('#') && line.contains(" 0x");
    let lines = lines
        .into_iter()
        .filter(|line| !is_frame(line))
        .collect_vec();
    let first_error = lines
        .iter()
        .position(|line| line.contains("error") || line.contains("ERROR"))
        .unwrap_or(0);
    let shown = &lines[if lines.len() > MAX_OUTPUT_LINES {
        first_error
    } else {
        0
    }..];
    let cut = (shown.len() > MAX_OUTPUT_LINES).then_some(&"...");
    shown
        .iter()
        .take(MAX_OUTPUT_LINES)
        .chain(cut)
        .join("\n")
        .trim_end()
        .into()
}

/// One diagnostic for each kind of warning. What the test has long left unchecked would drown the
/// news in a whole folder, so that is told only of a test that `is_named`.
pub(crate) fn warnings(outcome: &Outcome, args: &Args, is_named: bool) -> Vec<Diagnostic> {
    let is_news = |warning: &&Warning| match warning {
        Warning::Unchecked(unchecked) => outcome.is_stale() && unchecked.is_disagreement(),
        Warning::NeedsPerson { .. } | Warning::Overridden { .. } | Warning::NowPasses => true,
        // In a folder of old tests, only a new one is worth a word.
        Warning::NoTriple { .. } => {
            outcome.is_stale() && !recheck_checks::is_generated(outcome.old_text())
        }
        _ => outcome.is_stale(),
    };
    let kind = |warning: &Warning| {
        (
            discriminant(warning),
            matches!(warning, Warning::Unchecked(it) if it.is_disagreement()),
        )
    };
    let shown = outcome
        .warnings()
        .iter()
        .filter(|warning| is_named || is_news(warning))
        .cloned()
        .collect_vec();
    let groups = shown.iter().map(kind).unique().map(|one| {
        shown
            .iter()
            .filter(|warning| kind(warning) == one)
            .cloned()
            .collect_vec()
    });
    groups
        .map(|group| warning(&group, outcome.path(), args))
        .collect()
}

/// `group` is of one kind, and not empty.
fn warning(group: &[Warning], path: &Path, args: &Args) -> Diagnostic {
    let base = Diagnostic {
        message: group[0].to_string(),
        path: Some(path.display().to_string()),
        line: Some(group[0].line()),
        ..Diagnostic::default()
    };
    let others = group[1..].iter();
    match &group[0] {
        Warning::Unchecked(unchecked) => Diagnostic {
            notes: listed(others.map(Warning::to_string).collect()),
            help: Some(guards::get_checks(unchecked, path, args)),
            ..base
        },
        Warning::ToolSaid { .. } => Diagnostic {
            message: "a tool printed a message".into(),
            output: Some(excerpt(
                &group.iter().join("\n").lines().unique().join("\n"),
            )),
            ..base
        },
        first => Diagnostic {
            output: match first {
                Warning::FailsAnyway { message, .. } | Warning::NeedsPerson { message, .. } => {
                    Some(excerpt(message))
                }
                _ => None,
            },
            help: match first {
                Warning::Overridden { .. } => Some(
                    "change the option after `UTC_ARGS:` in the header, and run recheck again"
                        .into(),
                ),
                Warning::NoTriple { .. } => {
                    Some("give llc `-mtriple=`, or the test a `target triple`".into())
                }
                _ => None,
            },
            notes: listed(
                others
                    .map(|warning| format!("line {}: {warning}", warning.line()))
                    .collect(),
            ),
            ..base
        },
    }
}

fn listed(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LISTED {
        let rest = lines.split_off(MAX_LISTED);
        lines.push(format!("and {} more", rest.len()));
    }
    lines
}
