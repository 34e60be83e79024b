//! Decides which RUN lines a generator takes.

use bstr::ByteSlice;

use crate::generate::ir::embedded;
use crate::generate::task::Task;
use crate::syntax::check_line::comment_text;
use crate::syntax::command::tool_name;
use crate::syntax::source::BYTE_ORDER_MARK;
use crate::syntax::test::Test;
use crate::{Run, ToolCall};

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
    /// There is no script, and so no line that it would skip.
    Any,
}

/// How a generator relates to a RUN line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// LLVM's script takes it.
    Native,
    /// The script skips it, but it prints what the generator checks.
    Adoptable,
    /// It checks something else.
    Foreign,
}

/// Programs that may follow the tool without changing the kind of its output.
const TEXT_FILTERS: &[&str] = &[
    "sed", "grep", "cat", "tr", "tee", "cut", "awk", "llvm-as", "llvm-dis",
];

/// The role of each of a test's runs.
pub(crate) fn of(test: &Test<'_>, task: &Task) -> Vec<Role> {
    let mut roles: Vec<Role> = test
        .runs
        .iter()
        .map(|run| role(test.text, run, task))
        .collect();
    if task.row.takes_first_run_only {
        let later = roles
            .iter_mut()
            .skip(1)
            .filter(|role| **role == Role::Native);
        later.for_each(|role| *role = Role::Adoptable);
    }
    roles
}

fn role(test: &[u8], run: &Run, task: &Task) -> Role {
    let Some(position) = task.stage_in(run) else {
        return Role::Foreign;
    };
    let (row, stage, later) = (task.row, &run.stages[position], &run.stages[position + 1..]);
    let is_filter = |stage: &ToolCall| {
        TEXT_FILTERS
            .iter()
            .chain(row.later_tools)
            .any(|it| stage.is(it))
    };
    let is_disassembled = row
        .printer
        .is_some_and(|printer| later.iter().any(|it| it.is(printer)));
    let is_checkable = ((row.suits)(stage) || is_disassembled) && later.iter().all(is_filter);

    let shape = (row.shape)(task.release.conventions());
    let is_in_place = match shape {
        Shape::Any => {
            return if is_checkable {
                Role::Native
            } else {
                Role::Foreign
            };
        }
        Shape::Alone => run.stages.len() == 1 && !stage.must_fail,
        Shape::Last | Shape::LastWithIf => later.is_empty() && !stage.must_fail,
        Shape::First => is_own_tool(task, &run.stages[0].program) && (row.suits)(stage),
    };
    if is_in_place && has_plain_marker(test, run) && is_plainly_written(test, run, task, shape) {
        Role::Native
    } else if is_checkable {
        Role::Adoptable
    } else {
        Role::Foreign
    }
}

/// Whether the script takes a command that starts with this word.
fn is_own_tool(task: &Task, word: &str) -> bool {
    // Parity: `--tool bin/opt` does not stand for `opt`, although `opt` stands for `bin/opt`.
    let is = |tool: &str| word == tool || tool_name(word) == tool;
    is(task.tool()) || !task.row.tool_option_replaces && is(&task.usual_tool)
}

/// Whether the scripts see the RUN line at all. They miss one that starts with `;; RUN:`.
fn has_plain_marker(test: &[u8], run: &Run) -> bool {
    run.spans.first().is_none_or(|first| {
        let line = test[..first.start]
            .rsplit_str("\n")
            .next()
            .unwrap_or_default();
        comment_text(line.trim_prefix(BYTE_ORDER_MARK)).is_some_and(|text| text.trim() == b"RUN:")
    })
}

/// Whether cutting the RUN line at each `|`, as the scripts do, finds the tool where lit finds it.
fn is_plainly_written(test: &[u8], run: &Run, task: &Task, shape: Shape) -> bool {
    let text = run.text(test);
    let is_expanded = task.release.conventions().expands_run_lines
        && text.contains("%{")
        && (task.row.has_general_reader || !text.contains("%if "));
    // What a fork's own script takes is not known.
    if text.is_empty() || is_expanded || task.declaration.is_some() {
        return task
            .call_in(run)
            .is_some_and(|call| is_own_tool(task, &call.program));
    }

    let command = match text.split_once("%{") {
        Some((condition, branch))
            if shape == Shape::LastWithIf && condition.trim().starts_with("%if") =>
        {
            branch
        }
        _ => &text,
    };
    let pieces: Vec<&str> = command.split('|').map(str::trim_ascii).collect();
    let (tool, checker) = match (shape, &pieces[..]) {
        (Shape::Alone, [tool, checker, ..])
        | (Shape::First, [tool, .., checker])
        | (_, [.., tool, checker]) => (tool, checker),
        _ => return false,
    };
    let tool = tool.trim_prefix("not ").trim_ascii_start();
    // Parity: the scripts skip a RUN line with a tab, rather than a space, after the tool's name.
    let word = tool.split(' ').next().unwrap_or_default();
    checker.starts_with("FileCheck ") && (is_own_tool(task, word) || word.starts_with("%clang"))
}

fn prints_text(stage: &ToolCall) -> bool {
    stage.value(&["filetype"]) != Some("obj")
}

pub(crate) fn prints_text_or_diagnostics(mc: &ToolCall) -> bool {
    prints_text(mc) || mc.pipes_only_stderr()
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
        .any(|arg| arg.contains("print<gisel-value-tracking"))
}

pub(crate) fn prints_ir(opt: &ToolCall) -> bool {
    !opt.must_fail && opt.has(&["S"]) && !opt.has(&["disable-output"]) || embedded::may_be_all(opt)
}

pub(crate) fn prints_analysis(opt: &ToolCall) -> bool {
    !opt.must_fail && opt.pipes_stderr && !prints_ir(opt)
}

pub(crate) fn emits_llvm(clang: &ToolCall) -> bool {
    !clang.must_fail && clang.has(&["emit-llvm", "emit-llvm-bc"])
}
