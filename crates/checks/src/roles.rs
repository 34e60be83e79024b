//! Decides which RUN lines a generator takes, and which generator a test without a header needs.

use bstr::ByteSlice;

use crate::check_line::comment_text;
use crate::source::BYTE_ORDER_MARK;
use crate::{Generator, Run, Stage};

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
const TEXT_FILTERS: &[&str] = &["sed", "grep", "cat", "tr", "tee", "cut", "awk", "llvm-as", "llvm-dis"];

pub(crate) fn role(test: &[u8], run: &Run, generator: Generator, tool: &str) -> Role {
    let row = generator.row();
    let is_tool = |stage: &Stage| stage.program == tool || stage.program == generator.tool();
    let Some(position) = run.stages.iter().rposition(is_tool) else { return Role::Foreign };
    let (stage, later) = (&run.stages[position], &run.stages[position + 1..]);
    let is_in_place = match row.shape {
        Shape::Alone => run.stages.len() == 1,
        Shape::Last | Shape::LastWithIf => later.is_empty(),
        Shape::First => is_tool(&run.stages[0]),
    };
    let may_be_checked = if row.shape == Shape::First { (row.suits)(stage) } else { !stage.must_fail };
    // For opt, `--tool` takes the place of the usual name.
    let is_named = generator != Generator::Opt || stage.program == tool;
    if is_in_place
        && is_named
        && may_be_checked
        && has_plain_marker(test, run)
        && is_plainly_written(test, run, row.shape)
    {
        return Role::Native;
    }

    let is_filter = |stage: &Stage| {
        TEXT_FILTERS.contains(&&*stage.program) || generator == Generator::Cc && stage.program == "opt"
    };
    let is_disassembled =
        generator == Generator::Opt && later.iter().any(|stage| stage.program == "llvm-dis");
    match ((row.suits)(stage) || is_disassembled) && later.iter().all(is_filter) {
        true if has_plain_marker(test, run) => Role::Adoptable,
        true => Role::Unseen,
        false => Role::Foreign,
    }
}

fn has_plain_marker(test: &[u8], run: &Run) -> bool {
    run.spans.first().is_none_or(|first| {
        let line = test[..first.start].rsplit_str("\n").next().unwrap_or_default();
        comment_text(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))
            .is_some_and(|text| text.trim() == b"RUN:")
    })
}

/// Whether cutting the RUN line at each `|`, as the scripts do, finds the stages that lit finds.
fn is_plainly_written(test: &[u8], run: &Run, shape: Shape) -> bool {
    if run.spans.is_empty() {
        return true;
    }
    let text = bstr::join(" ", run.spans.iter().map(|span| test[span.clone()].trim_end_with(|c| c == '\\')));
    let command = match text.split_once_str("%{") {
        Some((condition, branch)) if shape == Shape::LastWithIf && condition.trim().starts_with(b"%if") => {
            branch
        }
        _ => &text,
    };
    let pieces: Vec<&[u8]> = command.split_str("|").map(<[u8]>::trim_ascii).collect();
    let starts_with = |piece: &[u8], program: &str| {
        let piece = piece.strip_prefix(b"not ").unwrap_or(piece).trim_ascii_start();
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
    checker.starts_with(b"FileCheck ") && tool.1.is_some_and(|stage| starts_with(tool.0, &stage.program))
}

/// The generator for a test that has no header.
pub(crate) fn detect(test: &[u8], runs: &[Run]) -> Option<Generator> {
    use Generator::{Analyze, Cc, GiValueTracking, Llc, Mc, Mca, Mir, Opt};
    let takes = |generator: Generator, run: &Run| {
        role(test, run, generator, generator.tool()) != Role::Foreign
            && run.stage(generator.tool()).is_some_and(generator.row().suits)
    };
    // Assembly comes before MIR, as its generator takes both kinds of line.
    [Cc, Llc, GiValueTracking, Mir, Opt, Analyze, Mca, Mc]
        .into_iter()
        .find(|&it| runs.iter().any(|run| takes(it, run)))
}

pub(crate) fn prints_text(stage: &Stage) -> bool {
    stage.value(&["filetype"]) != Some("obj")
}

fn stops_at_mir(llc: &Stage) -> bool {
    llc.has(&["stop-before", "stop-after", "run-pass", "passes"])
}

pub(crate) fn prints_assembly(llc: &Stage) -> bool {
    let is_silent = llc.value(&["filetype"]) == Some("null") && !llc.pipes_stderr;
    !llc.must_fail && prints_text(llc) && !is_silent && !stops_at_mir(llc)
}

pub(crate) fn prints_mir(llc: &Stage) -> bool {
    !llc.must_fail && stops_at_mir(llc)
}

pub(crate) fn prints_known_bits(llc: &Stage) -> bool {
    llc.args.iter().any(|arg| arg.contains("print<gisel-value-tracking>"))
}

pub(crate) fn prints_ir(opt: &Stage) -> bool {
    !opt.must_fail && opt.has(&["S"]) && !opt.has(&["disable-output"])
}

pub(crate) fn prints_analysis(opt: &Stage) -> bool {
    !opt.must_fail && opt.pipes_stderr && !prints_ir(opt)
}

pub(crate) fn emits_llvm(clang: &Stage) -> bool {
    !clang.must_fail && clang.has(&["emit-llvm", "emit-llvm-bc"])
}
