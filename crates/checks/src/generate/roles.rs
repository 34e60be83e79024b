//! Decides which RUN lines a generator takes, and which generator a test without a header needs.

use bstr::ByteSlice;

use crate::generate::table::Row;
use crate::syntax::check_line::comment_text;
use crate::syntax::source::BYTE_ORDER_MARK;
use crate::{Generator, Run, ToolCall};

/// Where in a RUN line a script expects its tool.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// `tool | FileCheck`
    Alone,
    /// `… | tool | FileCheck`
    Last,
    /// The same, also within `%if`.
    LastWithIf,
    /// `tool | … | FileCheck`
    First,
}

/// How a generator relates to a RUN line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// LLVM's script takes it.
    Native,
    /// The script skips it, but it prints what the generator checks.
    Adoptable,
    /// The same, but the script does not even see it, as with `;; RUN:`.
    Unseen,
    /// It checks something else.
    Foreign,
}

/// Programs that may follow the tool without changing the kind of its output.
const TEXT_FILTERS: &[&str] = &[
    "sed", "grep", "cat", "tr", "tee", "cut", "awk", "llvm-as", "llvm-dis",
];

pub(crate) fn role(test: &[u8], run: &Run, row: &Row, tool: &str) -> Role {
    let is_tool = |stage: &ToolCall| stage.program == tool || stage.program == row.tool;
    let Some(position) = run.stages.iter().rposition(is_tool) else {
        return Role::Foreign;
    };
    let (stage, later) = (&run.stages[position], &run.stages[position + 1..]);
    let is_in_place = match row.shape {
        Shape::Alone => run.stages.len() == 1,
        Shape::Last | Shape::LastWithIf => later.is_empty(),
        Shape::First => is_tool(&run.stages[0]),
    };
    let may_be_checked = if row.shape == Shape::First {
        (row.suits)(stage)
    } else {
        !stage.must_fail
    };
    let is_named = !row.tool_option_replaces || stage.program == tool;
    if is_in_place
        && is_named
        && may_be_checked
        && has_plain_marker(test, run)
        && is_plainly_written(test, run, row.shape)
    {
        return Role::Native;
    }

    let is_filter = |stage: &ToolCall| {
        TEXT_FILTERS.contains(&&*stage.program) || row.later_tools.contains(&&*stage.program)
    };
    let is_disassembled = later
        .iter()
        .any(|stage| row.printer == Some(&stage.program));
    match ((row.suits)(stage) || is_disassembled) && later.iter().all(is_filter) {
        true if has_plain_marker(test, run) => Role::Adoptable,
        true => Role::Unseen,
        false => Role::Foreign,
    }
}

fn has_plain_marker(test: &[u8], run: &Run) -> bool {
    run.spans.first().is_none_or(|first| {
        let line = test[..first.start]
            .rsplit_str("\n")
            .next()
            .unwrap_or_default();
        comment_text(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))
            .is_some_and(|text| text.trim() == b"RUN:")
    })
}

/// Whether cutting the RUN line at each `|`, as the scripts do, finds the stages that lit finds.
fn is_plainly_written(test: &[u8], run: &Run, shape: Shape) -> bool {
    if run.spans.is_empty() {
        return true;
    }
    let text = bstr::join(
        " ",
        run.spans
            .iter()
            .map(|span| test[span.clone()].trim_end_with(|c| c == '\\')),
    );
    let command = match text.split_once_str("%{") {
        Some((condition, branch))
            if shape == Shape::LastWithIf && condition.trim().starts_with(b"%if") =>
        {
            branch
        }
        _ => &text,
    };
    let pieces: Vec<&[u8]> = command.split_str("|").map(<[u8]>::trim_ascii).collect();
    let starts_with = |piece: &[u8], program: &str| {
        let piece = piece
            .strip_prefix(b"not ")
            .unwrap_or(piece)
            .trim_ascii_start();
        // Parity: a tab after the tool's name hides the line.
        let word = piece.split_str(" ").next().unwrap_or_default();
        word == program.as_bytes() || word.starts_with(b"%clang")
    };
    let (tool, checker) = match (shape, &pieces[..]) {
        (Shape::Alone, [tool, checker, ..]) => ((tool, run.stages.first()), checker),
        (Shape::First, [tool, .., checker]) => ((tool, run.stages.first()), checker),
        (_, [.., tool, checker]) => ((tool, run.stages.last()), checker),
        _ => return false,
    };
    checker.starts_with(b"FileCheck ")
        && tool
            .1
            .is_some_and(|stage| starts_with(tool.0, &stage.program))
}

/// The generator for a test that has no header.
pub(crate) fn detect(test: &[u8], runs: &[Run]) -> Option<Generator> {
    let takes = |row: &Row, run: &Run| {
        role(test, run, row, row.tool) != Role::Foreign
            && run.stage(row.tool).is_some_and(row.suits)
    };
    Generator::ALL
        .iter()
        .copied()
        .find(|it| runs.iter().any(|run| takes(it.row(), run)))
}

pub(crate) fn prints_text(stage: &ToolCall) -> bool {
    stage.value(&["filetype"]) != Some("obj")
}

fn stops_at_mir(llc: &ToolCall) -> bool {
    llc.has(&["stop-before", "stop-after", "run-pass", "passes"])
}

pub(crate) fn prints_assembly(llc: &ToolCall) -> bool {
    let is_silent = llc.value(&["filetype"]) == Some("null") && !llc.pipes_stderr;
    !llc.must_fail && prints_text(llc) && !is_silent && !stops_at_mir(llc)
}

pub(crate) fn prints_mir(llc: &ToolCall) -> bool {
    !llc.must_fail && stops_at_mir(llc)
}

pub(crate) fn prints_known_bits(llc: &ToolCall) -> bool {
    llc.args
        .iter()
        .any(|arg| arg.contains("print<gisel-value-tracking>"))
}

pub(crate) fn prints_ir(opt: &ToolCall) -> bool {
    !opt.must_fail && opt.has(&["S"]) && !opt.has(&["disable-output"])
}

pub(crate) fn prints_analysis(opt: &ToolCall) -> bool {
    !opt.must_fail && opt.pipes_stderr && !prints_ir(opt)
}

pub(crate) fn emits_llvm(clang: &ToolCall) -> bool {
    !clang.must_fail && clang.has(&["emit-llvm", "emit-llvm-bc"])
}
