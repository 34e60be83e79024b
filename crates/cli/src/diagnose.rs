//! Says what went wrong, and what to do about it.

mod advice;
mod generators;
mod tools;

use std::path::Path;

use itertools::Itertools;
use recheck::checks::Loss;
use recheck::{Error, ErrorKind, Outcome, Warning};

use advice::Advice;

use crate::message::Diagnostic;

/// A tool's output is cut to this many lines.
const MAX_OUTPUT_LINES: usize = 24;
/// A list of dropped checks or unchecked functions is cut to this many.
const MAX_LISTED: usize = 20;

fn advise(error: &Error) -> Option<Advice> {
    Some(match error.kind() {
        ErrorKind::Loss(Loss::Function(gap)) => {
            let help = if gap.is_conflict {
                fix_prefixes(error.path()) + "; `--accept-loss` writes it as it is"
            } else {
                format!(
                    "if the compiler makes up that function, try `--include-generated-funcs`; {ACCEPT}"
                )
            };
            Advice::help(help).note(format!("`{}` would have gone without checks", gap.function))
        }
        ErrorKind::Loss(Loss::Filter(_)) => {
            Advice::help(format!("change the filter in the test's header; {ACCEPT}"))
        }
        ErrorKind::Loss(_) => Advice::help(ACCEPT),
        ErrorKind::Rejected(_) => {
            Advice::help("`--no-verify --diff` shows the new text, and `--no-verify` writes it")
                .note("FileCheck's line numbers are those of the new text")
        }
        ErrorKind::NewDirective(_) => {
            Advice::help("rename a prefix that ends in such a word, or filter out the line")
        }
        ErrorKind::Edited => Advice::help("your edit was kept; run recheck again"),
        ErrorKind::Conflict(_) => Advice::help(
            "resolve those by hand and run recheck again; it sees to the conflicts in generated checks",
        ),
        ErrorKind::Checks(error) => return generators::advise(error),
        other => return tools::advise(other),
    })
}

pub(crate) fn error(error: &Error) -> Diagnostic {
    let Advice {
        mut notes,
        help,
        is_general,
    } = advise(error).unwrap_or_default();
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
    }
}

const ACCEPT: &str = "`--accept-loss` writes it all the same";

fn fix_prefixes(path: &Path) -> String {
    let path = path.display().to_string();
    format!(
        "`recheck --fix-prefixes {}` adds the prefixes that it needs",
        shlex::try_quote(&path).unwrap_or_default()
    )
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

/// One diagnostic for each kind of warning.
pub(crate) fn warnings(outcome: &Outcome) -> Vec<Diagnostic> {
    let listed = |lines: Vec<String>| {
        let more = lines
            .len()
            .checked_sub(MAX_LISTED + 1)
            .map(|more| format!("and {} more", more + 1));
        lines.into_iter().take(MAX_LISTED).chain(more).collect()
    };
    let describe = |group: &[Warning]| {
        let base = Diagnostic {
            path: Some(outcome.path().display().to_string()),
            line: Some(group[0].line()),
            ..Diagnostic::default()
        };
        match group {
            [Warning::Unchecked(_), others @ ..] => Diagnostic {
                message: group[0].to_string(),
                notes: listed(others.iter().map(Warning::to_string).collect()),
                help: Some(fix_prefixes(outcome.path())),
                ..base
            },
            [Warning::NothingGenerated] => Diagnostic {
                message: group[0].to_string(),
                help: Some("delete them, and run recheck again".into()),
                ..base
            },
            [Warning::Dropped(_), ..] => {
                let note = |warning: &Warning| match warning {
                    Warning::Dropped(check) => format!("line {}: {}", check.line, check.text),
                    other => other.to_string(),
                };
                let message =
                    "these hand-written checks go, and generated ones may not check the same"
                        .into();
                Diagnostic {
                    message,
                    notes: group.iter().map(note).collect(),
                    ..base
                }
            }
            _ => Diagnostic {
                message: "a tool printed a message".into(),
                output: Some(excerpt(&group.iter().join("\n"))),
                ..base
            },
        }
    };
    outcome
        .warnings()
        .chunk_by(|one, next| std::mem::discriminant(one) == std::mem::discriminant(next))
        .map(describe)
        .collect()
}
