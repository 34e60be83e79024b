//! Assembly from llc, with any MIR and isel dumps beside it.

mod fallback;
mod inst_variables;
mod isel;
mod scanner;
mod scrub;
mod targets;

use std::cell::LazyCell;

use bstr::ByteSlice;

use inst_variables::InstVariables;
use scanner::Located;
use scrub::Scrubber;
pub use targets::Target;

use crate::function::{Found, Function, Heading, Reading};
use crate::job::{Job, Written};
use crate::merge::{Chosen, Merged, Rule};
use crate::options::Opt;
use crate::place::ir::{Site, Style};
use crate::scan::{Scan, extent, is_blank};
use crate::text::{Block, Text};
use crate::{Error, Run, Stage, mir, outline, place};

/// Values of `-march` that the script takes for a triple. It reads any other as x86.
const ARCHITECTURES: &[&str] = &["amdgcn", "r600", "mips", "nvptx64", "sparc", "hexagon", "ve"];

fn llc_stage(run: &Run) -> Option<&Stage> {
    run.stage("llc").or(run.stages.last())
}

pub(crate) fn is_mir_run(run: &Run) -> bool {
    llc_stage(run).is_some_and(|llc| !llc.has(&["debug-only"]) && llc.has(&["stop-before", "stop-after"]))
}

pub(crate) fn read<'a>(job: &Job<'a>) -> Result<Vec<Reading<'a>>, Error> {
    let spans = outline::functions(&job.lines);
    let defined = outline::Names(spans.iter().map(|span| &*span.name).collect());
    let triple_in_test = LazyCell::new(|| job.lines.iter().find_map(|line| target_triple(line.text)));

    job.read_outputs(|run, output| {
        let Some(llc) = llc_stage(run) else { return Ok(Vec::new()) };
        if is_mir_run(run) {
            return mir::functions(job, output, None);
        }
        let lines: Vec<&[u8]> = output.lines().collect();
        let (scrubber, located) = if llc.value(&["debug-only"]) == Some("isel") {
            (Scrubber::plain(), isel::scan(&lines))
        } else {
            let march = llc.value(&["march"]).or(job.options.value(Opt::DefaultMarch)).unwrap_or_default();
            let by_march =
                ARCHITECTURES.iter().copied().find(|name| march.starts_with(name)).unwrap_or("x86");
            let triple = llc.value(&["mtriple", "triple"]).or_else(|| *triple_in_test).unwrap_or(by_march);
            let target = Target::for_triple(triple, &job.plan.request.targets);
            let is_trusted = |target: &&Target| !(job.repairs() && target.finds_one_function());
            let located =
                target.filter(is_trusted).map(|target| scanner::scan(target, &lines)).unwrap_or_default();
            (Scrubber::new(target, job.options), fallback::complete(job, &lines, located, &defined))
        };
        located.into_iter().map(|located| function(job, &scrubber, output, &lines, located)).collect()
    })
}

pub(crate) fn target_triple(line: &[u8]) -> Option<&str> {
    let value = line
        .trim_ascii_start()
        .after("target")?
        .trim_ascii_start()
        .after("triple")?
        .trim_ascii_start()
        .after("=")?;
    value
        .trim_ascii_start()
        .after("\"")?
        .strip_suffix(b"\"")?
        .to_str()
        .ok()
        .filter(|triple| !triple.is_empty())
}

fn function(
    job: &Job<'_>,
    scrubber: &Scrubber,
    output: &[u8],
    lines: &[&[u8]],
    at: Located<'_>,
) -> Result<Function, Error> {
    let mut body = Vec::new();
    let raw = job.filters.apply(at.body)?;
    // An empty line cannot be checked first, or after a line that a filter took out.
    let is_uncheckable = |index, line: &[u8]| {
        job.repairs() && line.trim().is_empty() && (index == 0 || job.filters.leave_gaps())
    };
    for (index, line) in raw.iter().enumerate().filter(|(index, line)| !is_uncheckable(*index, line)) {
        let is_dropped = index == 0 && raw.len() > 1 && scrubber.drops_first_line(line);
        if !is_dropped {
            // A line of blanks is scrubbed to nothing, but is not empty to FileCheck.
            let is_blank = job.repairs() && line.is_all(is_blank);
            scrubber.push(&if is_blank { b"\t{{ $}}".into() } else { job.literal(line) }, &mut body);
        }
    }
    let function = Function {
        name: at.name,
        heading: Heading::Label {
            text: at.label,
            has_final_newline: scrubber.keeps_final_newline && job.filters.is_empty(),
        },
        loose_body: scrubber.loosen(&body),
        body,
        extent: extent(output, lines[at.lines.start], lines[at.lines.end - 1]),
        found: at.found,
    };
    Ok(function.shorten_if_stress())
}

pub(crate) fn nearly_equal(one: &Function, other: &Function) -> bool {
    matches!(one.heading, Heading::Label { .. })
        && one.heading == other.heading
        && one.loose_body() == other.loose_body()
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let (mir_runs, asm_runs): (Vec<_>, Vec<_>) = readings.iter().partition(|reading| is_mir_run(reading.run));
    let (mir, asm) =
        (Merged::new(job, Rule::FirstUsable, mir_runs), Merged::new(job, Rule::AsWritten, asm_runs));
    let leader = if job.is_mir_file() { "  ;" } else { ";" };
    let mut variables = InstVariables::new(readings);
    let mut write_block = |chosen: &Chosen<'_>, out: &mut Text| {
        block(job, chosen, &mut variables, Block { out, leader, prefix: chosen.prefix() });
    };

    if job.options.has(Opt::IncludeGeneratedFuncs) {
        let mut written = place::copy_without_checks(job, ";");
        place::append_all(&asm, leader, &mut written, write_block);
        return Ok(written);
    }
    Ok(place::ir::place(job, Style::Verbatim, |site, _, written| {
        let Site::Function(name, _) = site else { return };
        for (index, chosen) in asm.blocks(name).iter().enumerate() {
            if index > 0 {
                written.text.line(leader);
            }
            write_block(chosen, &mut written.text);
            written.mark_used(chosen.prefix());
        }
        mir::write_beside_assembly(&mir.blocks(name), leader, written);
    }))
}

fn block(job: &Job<'_>, chosen: &Chosen<'_>, variables: &mut InstVariables, mut block: Block<'_>) {
    if let Heading::Label { text: label, .. } = &chosen.function.heading {
        // A plain label also matches any earlier line that ends in it.
        let anchor = if job.repairs() && is_ambiguous(chosen, label) { &b"{{^[_.]?}}"[..] } else { b"" };
        block.check(Block::LABEL, &[anchor, label].concat());
    }
    for (index, line) in chosen.body.lines().enumerate() {
        match (index, job.filters.leave_gaps()) {
            (0, false) => block.check(Block::FIRST, line),
            (1.., _) if line.is_empty() => block.check(Block::EMPTY, b""),
            (_, true) => block.check(Block::PICKED, &variables.apply(line, chosen.scope)),
            (_, false) => block.check(Block::NEXT, &variables.apply(line, chosen.scope)),
        }
    }
}

/// Whether the label also matches something between the function before and its own.
fn is_ambiguous(chosen: &Chosen<'_>, label: &[u8]) -> bool {
    let functions = &chosen.reading.functions;
    let Some(index) = functions.iter().position(|function| function.name == chosen.function.name) else {
        return false;
    };
    let previous_start =
        index.checked_sub(1).map_or(0, |previous| functions[previous].extent.start + label.len());
    let before = chosen.reading.output.get(previous_start..functions[index].extent.start).unwrap_or_default();
    chosen.function.found == Found::ByScripts && before.contains_str(label)
}
