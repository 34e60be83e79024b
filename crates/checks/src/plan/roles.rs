//! Decides which RUN lines a generator takes.

use bstr::ByteSlice;
use recheck_base::tool::{self, Trait};

use crate::Run;
use crate::generate::generator::{Property, Role, Shape, Task};
use crate::syntax::check_line::comment_text;
use crate::syntax::source::BYTE_ORDER_MARK;
use crate::syntax::test::Test;

/// The role of each of a test's runs.
pub(crate) fn of(test: &Test<'_>, task: &Task) -> Vec<Role> {
    let mut roles: Vec<Role> = test
        .runs
        .iter()
        .map(|run| role(test.text, run, task))
        .collect();
    if task.row.has(Property::TakesFirstRunOnly) {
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
    let (generator, stage, later) = (
        &task.generator,
        &run.stages[position],
        &run.stages[position + 1..],
    );
    let is_filtered_at_most = later.iter().all(|stage| stage.is_a(Trait::Filter));
    let is_checkable =
        generator.suits_pipeline(stage, later) || task.suits(stage) && is_filtered_at_most;
    let shape = task.shape();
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
        Shape::First => is_own_tool(task, &run.stages[0].program) && task.suits(stage),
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
    let is = |tool: &str| word == tool || tool::name(word) == tool;
    is(task.tool()) || !task.row.has(Property::ToolOptionReplaces) && is(&task.usual_tool)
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
        && (task.row.has(Property::ResolvesIfAndEscapesOutput) || !text.contains("%if "));
    // What a fork's own script takes is not known.
    if text.is_empty() || is_expanded || task.is_declared {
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
