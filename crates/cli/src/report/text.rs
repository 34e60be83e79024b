//! Messages for a person to read.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::Style;
use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::wording::{noun, printable};

use super::Rendered;
use crate::message::{Diagnostic, Message, Summary};
use crate::style::{BOLD, CYAN, GREEN, RED, YELLOW};

/// A list of tests is cut to this many.
const MAX_LISTED: usize = 20;

/// `is_coloured` is about stdout. Colours on stderr are stripped as it is written, if need be.
pub(super) fn render(message: &Message, is_coloured: bool) -> Rendered {
    let on_stdout = |style| if is_coloured { style } else { Style::new() };
    let status = |style: Style, word: &str, path: &str| {
        format!("{style}{word}{style:#} {}", printable(path))
    };
    match message {
        Message::Command { command, .. } => Rendered::Err(format!("{command}\n")),
        Message::Updated { path } => {
            Rendered::Out((status(on_stdout(GREEN), "updated", path) + "\n").into())
        }
        Message::Stale { path, fails } => {
            let state = match fails {
                Some(true) => " (fails)",
                Some(false) => " (differs, but passes)",
                None => "",
            };
            Rendered::Out((status(on_stdout(YELLOW), "stale", path) + state + "\n").into())
        }
        Message::Unchanged { path } => {
            Rendered::Err(status(Style::new(), "unchanged", path) + "\n")
        }
        Message::Skipped { path, reason, help } => {
            let help = help
                .as_ref()
                .map_or_default(|help| format!("  {BOLD}help{BOLD:#}: {}\n", printable(help)));
            Rendered::Err(format!(
                "{}: {}\n{help}",
                status(CYAN, "skipped", path),
                printable(reason)
            ))
        }
        Message::Diff { patch, .. } => Rendered::Out(if is_coloured {
            coloured(patch)
        } else {
            patch.clone()
        }),
        Message::Text(text) => Rendered::Out(text.clone()),
        Message::Warning(diagnostic) => Rendered::Err(explain(Level::WARNING, diagnostic)),
        Message::Error(diagnostic) => Rendered::Err(explain(Level::ERROR, diagnostic)),
        Message::Stat(stat) => Rendered::Out(stat.render().into()),
        Message::Note { message } => {
            Rendered::Err(format!("{CYAN}note{CYAN:#}: {}\n", printable(message)))
        }
        Message::Summary(summary) => Rendered::Err(sum_up(summary)),
    }
}

fn coloured(patch: &[u8]) -> Vec<u8> {
    let paint = |(index, line): (usize, &[u8])| {
        let style = match line {
            _ if index < 2 => BOLD,
            [b'+', ..] => GREEN,
            [b'-', ..] => RED,
            [b'@', ..] => CYAN,
            _ => Style::new(),
        };
        [
            format!("{style}").as_bytes(),
            line,
            format!("{style:#}\n").as_bytes(),
        ]
        .concat()
    };
    patch.lines().enumerate().flat_map(paint).collect()
}

fn explain(level: Level<'_>, diagnostic: &Diagnostic) -> String {
    let Diagnostic {
        message,
        path,
        line,
        source,
        output,
        notes,
        help,
        others,
    } = diagnostic;
    let mut group = Group::with_title(level.primary_title(message));
    match (path, line, source) {
        (Some(path), Some(line), Some(source)) => {
            let start = source.find("RUN:").map_or_default(|at| at + "RUN:".len());
            let span = source.len() - source[start..].trim_start().len()..source.len();
            group = group.element(
                Snippet::source(source)
                    .line_start(*line)
                    .path(path)
                    .annotation(AnnotationKind::Primary.span(span)),
            );
        }
        (Some(path), Some(line), None) => group = group.element(Origin::path(path).line(*line)),
        (Some(path), None, _) => group = group.element(Origin::path(path)),
        (None, ..) => {}
    }
    let output = output
        .iter()
        .map(|output| Level::NOTE.with_name("output").message(output));
    let others = (!others.is_empty()).then(|| list(others));
    let notes = notes
        .iter()
        .chain(&others)
        .map(|note| Level::NOTE.message(note));
    let group = group.elements(
        output
            .chain(notes)
            .chain(help.iter().map(|help| Level::HELP.message(help))),
    );
    Renderer::styled().term_width(200).render(&[group]) + "\n\n"
}

fn list(tests: &[String]) -> String {
    let noun = noun(tests.len(), "test");
    let paths = tests
        .iter()
        .take(MAX_LISTED)
        .map(|path| printable(path))
        .join("\n");
    let rest = if tests.len() > MAX_LISTED {
        "\n... `--output-format json` lists them all"
    } else {
        ""
    };
    format!("the same in {} more {noun}:\n{paths}{rest}", tests.len())
}

fn sum_up(summary: &Summary) -> String {
    let Summary {
        updated,
        stale,
        unchanged,
        skipped,
        failed,
        tools,
    } = summary;
    let changed = if *stale > 0 {
        (stale, "stale", YELLOW)
    } else {
        (updated, "updated", GREEN)
    };
    let counts = [
        changed,
        (unchanged, "unchanged", Style::new()),
        (skipped, "skipped", CYAN),
        (failed, "failed", RED),
    ];
    let paint = |(count, word, style): (&usize, &str, Style)| {
        if *count == 0 {
            format!("0 {word}")
        } else {
            format!("{style}{count} {word}{style:#}")
        }
    };
    let tools = if tools.is_empty() {
        String::new()
    } else {
        format!(" (using {})", printable(&tools.iter().join(", ")))
    };
    format!("{}{tools}\n", counts.map(paint).join(", "))
}
