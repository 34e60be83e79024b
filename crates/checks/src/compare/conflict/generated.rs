//! Tells the lines that a generator could have written from the user's, without the tool's output.
//!
//! Where both sides changed a generated line, one of them is dropped unseen. So this is stricter than the
//! guards, which can ask FileCheck.

use bstr::ByteSlice;
use itertools::Itertools;

use super::format::Dialect;
use crate::generate::mc;
use crate::generate::table::Layout;
use crate::syntax::check_line::{BlockShape, CheckLine, Directive, comment_text, is_any_separator};
use crate::syntax::scan::Scan;
use crate::syntax::source::{self, Line};

/// For each line, whether it is generated.
pub(super) fn mark(lines: &[Line<'_>], dialect: &Dialect<'_>) -> Vec<bool> {
    let checks = lines
        .iter()
        .map(|line| dialect.check(line.text))
        .collect_vec();
    let mut marks = match dialect.layout {
        Layout::BelowLines => below_lines(lines, &checks),
        Layout::AtEnd => in_report(lines, &checks),
        _ => under_labels(lines, &checks),
    };
    mark_globals(lines, &checks, &mut marks);
    for index in 1..lines.len() {
        marks[index] |= is_any_separator(lines[index].text)
            && (marks[index - 1] || dialect.prefixes.find(lines[index - 1].text).is_some());
    }
    marks[source::footer(lines)].fill(true);

    let mut is_disabled = false;
    for (line, mark) in lines.iter().zip(&mut marks) {
        if let Some((_, options)) = line.text.split_once_str("UTC_ARGS:") {
            let switch = options
                .fields()
                .filter(|it| matches!(*it, b"--disable" | b"--enable"));
            is_disabled = switch.last().map_or(is_disabled, |it| it == b"--disable");
        }
        *mark &= !is_disabled;
    }
    marks
}

fn under_labels(lines: &[Line<'_>], checks: &[Option<CheckLine<'_>>]) -> Vec<bool> {
    let mut marks = vec![false; lines.len()];
    let mut shape = BlockShape::default();
    for (index, line) in lines.iter().enumerate() {
        match checks[index] {
            // Where git merged two blocks line by line, they may be under one label. So prefixes are ignored.
            Some(check) => {
                marks[index] = shape.admits(CheckLine {
                    prefix: b"",
                    ..check
                })
            }
            None if comment_text(line.text).is_none() => shape = BlockShape::default(),
            None => {}
        }
    }
    marks
}

fn is_listed(check: &CheckLine<'_>) -> bool {
    matches!(
        check.directive,
        Directive::Plain | Directive::Next | Directive::Empty
    )
}

/// Checks stand right below a line of the test. Below a template, the lines are generated too.
fn below_lines(lines: &[Line<'_>], checks: &[Option<CheckLine<'_>>]) -> Vec<bool> {
    let mut marks = vec![true; lines.len()];
    let mut is_below_code = false;
    for (index, line) in mc::users_lines(lines).iter().enumerate() {
        marks[index] = is_below_code && checks[index].as_ref().is_some_and(is_listed);
        if comment_text(line.text).is_none() {
            is_below_code = !line.text.is_empty();
        }
    }
    marks
}

/// A report has empty lines between its parts. From a `-NOT` on, a prefix's checks are the user's.
fn in_report(lines: &[Line<'_>], checks: &[Option<CheckLine<'_>>]) -> Vec<bool> {
    let mut marks: Vec<bool> = Vec::new();
    let mut taken_over = Vec::new();
    for (line, check) in lines.iter().zip(checks) {
        marks.push(match check {
            Some(check) if check.directive == Directive::Not => {
                taken_over.push(check.prefix);
                false
            }
            Some(check) => is_listed(check) && !taken_over.contains(&check.prefix),
            None => line.text.is_empty() && marks.last() == Some(&true),
        });
    }
    marks
}

/// Checks on variables, attributes and metadata stand between two comments of one dot.
fn mark_globals(lines: &[Line<'_>], checks: &[Option<CheckLine<'_>>], marks: &mut [bool]) {
    let is_on_global = |check: CheckLine<'_>| {
        check.directive == Directive::Plain
            && check
                .pattern()
                .starts_with_any(&["@", "!", "[[", "attributes "])
    };
    let dots = lines
        .iter()
        .positions(|line| comment_text(line.text) == Some(b"."));
    for (open, close) in dots.tuple_windows() {
        if lines[open..close]
            .iter()
            .all(|line| comment_text(line.text).is_some())
        {
            (marks[open], marks[close]) = (true, true);
            for index in open..close {
                marks[index] |= checks[index].is_some_and(is_on_global);
            }
        }
    }
}
