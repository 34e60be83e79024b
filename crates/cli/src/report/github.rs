//! Workflow commands, which GitHub Actions shows as annotations.

use itertools::Itertools;
use recheck::select::top_of_repository;

use crate::message::{Diagnostic, Message};

/// `None` for messages that belong in the plain log.
pub(super) fn render(message: &Message) -> Option<String> {
    Some(match message {
        // The log shows only the text of an annotation, and a step keeps no more than ten.
        Message::Stale { path, .. } => annotation(
            "error",
            Some(path),
            None,
            &format!("The checks of {path} are stale. Run recheck on this test."),
        ),
        Message::Skipped { path, reason, .. } => annotation(
            "notice",
            Some(path),
            None,
            &format!("Skipped {path}, as {reason}."),
        ),
        Message::Warning(diagnostic) => explain("warning", diagnostic),
        Message::Error(diagnostic) => explain("error", diagnostic),
        _ => return None,
    })
}

fn explain(level: &str, diagnostic: &Diagnostic) -> String {
    let Diagnostic {
        message,
        path,
        line,
        output,
        notes,
        help,
        ..
    } = diagnostic;
    let message = &path
        .as_ref()
        .map_or(message.clone(), |path| format!("{path}: {message}"));
    annotation(
        level,
        path.as_ref(),
        *line,
        &[message]
            .into_iter()
            .chain(output)
            .chain(notes)
            .chain(help)
            .join("\n"),
    )
}

fn annotation(level: &str, path: Option<&String>, line: Option<usize>, text: &str) -> String {
    let escape = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let file = path.map(|path| {
        format!(
            "file={}",
            escape(&from_top(path))
                .replace(':', "%3A")
                .replace(',', "%2C")
        )
    });
    let properties = file
        .into_iter()
        .chain(line.map(|line| format!("line={line}")))
        .chain(["title=recheck".into()])
        .join(",");
    format!("::{level} {properties}::{}\n", escape(text))
}

/// GitHub reads a path from the top of the repository, wherever the step ran.
fn from_top(path: &str) -> String {
    let real = std::fs::canonicalize(path).ok();
    let below = real
        .as_deref()
        .and_then(|real| real.strip_prefix(top_of_repository(real.parent()?)?).ok());
    below.map_or(path.into(), |below| below.display().to_string())
}
