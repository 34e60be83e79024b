//! Says what went wrong, and what to do about it.

use std::path::Path;

use itertools::Itertools;
use recheck::checks::{self, Loss};
use recheck::{Error, ErrorKind, Outcome, Warning, run};

use crate::message::Diagnostic;

/// A tool's output is cut to this many lines.
const MAX_OUTPUT_LINES: usize = 24;
/// A list of dropped checks or unchecked functions is cut to this many.
const MAX_LISTED: usize = 20;

pub(crate) fn error(error: &Error) -> Diagnostic {
    let unchanged = "the file was not changed";
    let (note, help) = match error.kind() {
        ErrorKind::Loss(Loss::Function(gap)) => {
            let note = format!(
                "{unchanged}; `{}` would have gone without checks",
                gap.function
            );
            (
                note,
                gap.is_conflict
                    .then(|| fix_prefixes(error.path()) + "; `--accept-loss` writes it as it is")
                    .or(Some(format!(
                        "if the compiler makes up that function, try `--include-generated-funcs`; {ACCEPT}"
                    ))),
            )
        }
        ErrorKind::Loss(Loss::Filter(_)) => (
            unchanged.into(),
            Some(format!("change the filter in the test's header; {ACCEPT}")),
        ),
        ErrorKind::Loss(_) => (unchanged.into(), Some(ACCEPT.into())),
        ErrorKind::Rejected(_) => (
            format!("{unchanged}; FileCheck's line numbers are those of the new text"),
            Some("`--no-verify --diff` shows the new text, and `--no-verify` writes it".into()),
        ),
        ErrorKind::Run(run::Error::MissingTool(name)) if name == "FileCheck" => (
            String::new(),
            Some(format!(
                "{CHOOSE_TOOLS}; `--no-verify` does without FileCheck"
            )),
        ),
        ErrorKind::Run(run::Error::MissingTool(_)) => (String::new(), Some(CHOOSE_TOOLS.into())),
        ErrorKind::WrongVersion { .. } => (
            "it would rewrite nearly every check".into(),
            Some(CHOOSE_TOOLS.into()),
        ),
        ErrorKind::Run(run::Error::TimedOut { .. }) => (
            unchanged.into(),
            Some("`--timeout SECONDS` changes the limit".into()),
        ),
        ErrorKind::Syntax(run::SyntaxError::UnknownSubstitution(_)) => (
            unchanged.into(),
            Some("define it under `[substitutions]` in a recheck.toml above the test".into()),
        ),
        ErrorKind::Checks(checks::Error::NoRunLine(Some(_))) => (
            unchanged.into(),
            Some("if the header names the wrong script, choose another with `--generator`".into()),
        ),
        ErrorKind::NewDirective(_) => (
            unchanged.into(),
            Some("rename a prefix that ends in such a word, or filter out the line".into()),
        ),
        ErrorKind::Checks(checks::Error::NoRunLine(None)) => (unchanged.into(), Some(KINDS.into())),
        ErrorKind::Edited => (
            "your edit was kept".into(),
            Some("run recheck again".into()),
        ),
        ErrorKind::Config { .. } | ErrorKind::Io { .. } => (String::new(), None),
        _ => (unchanged.into(), None),
    };

    let is_general = matches!(
        error.kind(),
        ErrorKind::Run(run::Error::MissingTool(_))
            | ErrorKind::WrongVersion { .. }
            | ErrorKind::Config { .. }
    );
    let position = error.position().filter(|_| !is_general);
    let command = error
        .failure()
        .filter(|_| matches!(error.kind(), ErrorKind::Run(_)))
        .map(|it| format!("the command was: {}", it.command));
    Diagnostic {
        message: error.kind().to_string(),
        path: (!is_general).then(|| error.path().display().to_string()),
        line: position.map(|position| position.line),
        source: position.map(|position| position.text.clone()),
        output: error
            .failure()
            .map(|failure| excerpt(&failure.message))
            .filter(|output| !output.is_empty()),
        notes: command
            .into_iter()
            .chain((!note.is_empty()).then_some(note))
            .collect(),
        help,
    }
}

const ACCEPT: &str = "`--accept-loss` writes it all the same";
const KINDS: &str =
    "checks are generated for llc, `opt -S`, analyses, `clang -emit-llvm`, llvm-mc and llvm-mca";
const CHOOSE_TOOLS: &str =
    "name the folder of your LLVM build with `--llvm-bin DIR`, RECHECK_LLVM_BIN or recheck.toml";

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
