//! Messages for a person to read.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use bstr::ByteSlice;
use itertools::Itertools;

use super::Rendered;
use crate::message::{Diagnostic, Message, StatRow, Summary};

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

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
        Message::Stale { path } => {
            Rendered::Out((status(on_stdout(YELLOW), "stale", path) + "\n").into())
        }
        Message::Unchanged { path } => {
            Rendered::Err(status(Style::new(), "unchanged", path) + "\n")
        }
        Message::Skipped { path, reason } => Rendered::Err(format!(
            "{}: {}\n",
            status(CYAN, "skipped", path),
            printable(reason)
        )),
        Message::Diff { patch, .. } => Rendered::Out(if is_coloured {
            coloured(patch)
        } else {
            patch.clone()
        }),
        Message::Warning(diagnostic) => Rendered::Err(explain(Level::WARNING, diagnostic)),
        Message::Error(diagnostic) => Rendered::Err(explain(Level::ERROR, diagnostic)),
        Message::Stat {
            functions,
            before,
            after,
        } => Rendered::Out(table(functions, *before, *after, on_stdout).into()),
        Message::Summary(summary) => Rendered::Err(sum_up(summary)),
    }
}

/// A name cannot start a new line, or steer the terminal.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_default().collect()
            } else {
                c.to_string()
            }
        })
        .collect()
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
    } = diagnostic;
    let mut group = Group::with_title(level.primary_title(message));
    match (path, line, source) {
        (Some(path), Some(line), Some(source)) => {
            let start = source.find("RUN:").map_or(0, |at| at + "RUN:".len());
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
    let notes = notes.iter().map(|note| Level::NOTE.message(note));
    let group = group.elements(
        output
            .chain(notes)
            .chain(help.iter().map(|help| Level::HELP.message(help))),
    );
    Renderer::styled().term_width(200).render(&[group]) + "\n\n"
}

fn table(
    rows: &[StatRow],
    before: usize,
    after: usize,
    on_stdout: impl Fn(Style) -> Style,
) -> String {
    let width = |cell: fn(&StatRow) -> &String, least: usize| {
        rows.iter()
            .map(|row| cell(row).len().min(48))
            .fold(least, usize::max)
    };
    let (function_width, prefix_width) =
        (width(|row| &row.function, 8), width(|row| &row.prefix, 6));
    let mut table = format!(
        "change  before   after  {:function_width$}  {:prefix_width$}  test\n",
        "function", "prefix"
    );
    let blocks = format!(
        "total, in {} changed block{}",
        rows.len(),
        if rows.len() == 1 { "" } else { "s" }
    );
    let total = StatRow {
        path: String::new(),
        function: blocks,
        prefix: String::new(),
        before,
        after,
    };
    for row in rows.iter().chain([&total]) {
        let style = on_stdout([GREEN, Style::new(), RED][(row.growth().signum() + 1) as usize]);
        let growth = if row.growth() == 0 {
            "0".into()
        } else {
            format!("{:+}", row.growth())
        };
        let names = format!(
            "{:function_width$}  {:prefix_width$}  {}",
            printable(&row.function),
            row.prefix,
            printable(&row.path)
        );
        let _ = writeln!(
            table,
            "{style}{growth:>6}{style:#}  {:6}  {:6}  {}",
            row.before,
            row.after,
            names.trim_end()
        );
    }
    table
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
