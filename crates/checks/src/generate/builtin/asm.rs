//! Assembly from llc, with any MIR and isel dumps beside it.

mod fallback;

mod isel;
mod scanner;
mod scrub;

use bstr::ByteSlice;
use recheck_base::scan::{Scan, extent, is_blank};

use super::ir::embedded;
use super::mir;
use crate::generate::generator::{
    Found, Generate, Heading, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::inst_variables::InstVariables;
use crate::generate::shared::merge::{Chosen, Merged};
use crate::generate::shared::place;
use crate::generate::shared::place::ir::{Site, Style};
use crate::settings::options::Opt;
use crate::syntax::layout::Placement;
use crate::syntax::test::Test;
use crate::syntax::text::{BlockWriter, Text};
use crate::{Error, Run, Target, ToolCall};
use scanner::Located;
use scrub::Scrubber;

/// If a test names no triple, `update_llc_test_checks.py` infers one from a `-march` that starts with one of
/// these. For any other `-march` it assumes x86.
const ARCHITECTURES: &[&str] = &[
    "amdgcn", "r600", "mips", "nvptx64", "sparc", "hexagon", "ve",
];

pub(crate) struct Assembly;

impl Generate for Assembly {
    fn row(&self) -> &'static Row {
        &Row {
            name: "llc",
            script: "update_llc_test_checks.py",
            tool: "llc",
            options: &[
                Opt::Function,
                Opt::ExtraScrub,
                Opt::ScrubSp,
                Opt::NoScrubSp,
                Opt::ScrubRip,
                Opt::NoScrubRip,
                Opt::NoScrubMemShuffle,
                Opt::Tool,
                Opt::DefaultMarch,
            ],
            marker: ";",
            shape: Shape::Last,
            placement: Placement::InIrFunctions,
            merging: Merging::AsWritten,
            properties: &[
                Property::DependsOnTriple,
                Property::LabelsSymbols,
                Property::IgnoresOldBlocks,
                Property::ResolvesIfAndEscapesOutput,
            ],
        }
    }

    fn suits(&self, llc: &ToolCall) -> bool {
        let is_silent = llc.value(&["filetype"]) == Some("null") && !llc.pipes_stderr;
        !llc.must_fail && !llc.writes_object() && !is_silent && !mir::is_printed_by(llc)
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let Some(llc) = reader.task.call_in(reader.run) else {
            return Ok(Vec::new());
        };
        if is_mir_run(reader.run) {
            return mir::functions(reader, None);
        }
        let lines: Vec<&[u8]> = reader.output.lines().collect();
        let (scrubber, located) = if llc.value(&["debug-only"]) == Some("isel") {
            (Scrubber::plain(), isel::scan(&lines))
        } else {
            let target =
                Target::for_triple(triple(reader, llc), &reader.task.targets, reader.release);
            let is_trusted = |target: &&Target| {
                !(target.finds_one_function()
                    && reader.rule(|rules| rules.skips_unreliable_scanners))
            };
            let located = target
                .filter(is_trusted)
                .map(|target| scanner::scan(target, &lines));
            let located = fallback::complete(reader, &lines, located.unwrap_or_default());
            (
                Scrubber::new(target, reader.options, reader.release),
                located,
            )
        };
        located
            .into_iter()
            .map(|located| function(reader, &scrubber, &lines, located))
            .collect()
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let (mir_runs, asm_runs): (Vec<_>, Vec<_>) =
            readings.iter().partition(|reading| is_mir_run(reading.run));
        let (mir, asm) = (
            Merged::new(job, Merging::FirstUsable, mir_runs),
            Merged::new(job, job.task.row.merging, asm_runs),
        );
        let leader = if job.test.is_mir_file() {
            "  ;"
        } else {
            job.task.leader(";")
        };
        let has_numbers = readings
            .iter()
            .any(|reading| reading.output.contains_str("<MC"));
        let mut variables = InstVariables::new(has_numbers);
        let mut write_block = |chosen: &Chosen<'_>, out: &mut Text| {
            block(
                job,
                chosen,
                &mut variables,
                BlockWriter {
                    out,
                    leader,
                    prefix: chosen.prefix(),
                },
            );
        };

        if job.options.has(Opt::IncludeGeneratedFuncs) {
            let mut written = place::copy_without_checks(job, job.task.leader(";"));
            place::append_all(&asm, leader, &mut written, write_block);
            return Ok(written);
        }
        Ok(place::ir::place(
            job,
            Style::Verbatim,
            |site, _, written| {
                let Site::Function(name, _) = site else {
                    return;
                };
                for (index, chosen) in asm.blocks(name).iter().enumerate() {
                    if index > 0 {
                        written.text.line(leader);
                    }
                    write_block(chosen, &mut written.text);
                    written.add_block(&chosen.unit.name, chosen.prefix());
                }
                mir::write_beside_assembly(&mir.blocks(name), leader, written);
            },
        ))
    }

    fn also_suits(&self, llc: &ToolCall) -> bool {
        stops_early(llc)
    }

    fn recognises(&self, test: &Test<'_>, run: &Run, output: &[u8]) -> bool {
        !embedded::is_all(test, run, output)
    }

    fn nearly_equal(&self, one: &Unit, other: &Unit) -> bool {
        matches!(one.heading, Heading::Label { .. })
            && one.heading == other.heading
            && one.loose_body() == other.loose_body()
    }

    fn lists_idle_prefixes(&self, run: &Run) -> bool {
        !is_mir_run(run)
    }
}

fn stops_early(llc: &ToolCall) -> bool {
    !llc.has(&["debug-only"]) && llc.has(&["stop-before", "stop-after"])
}

fn is_mir_run(run: &Run) -> bool {
    // Only the last llc counts: `llc -stop-after=P | llc -start-after=P` prints assembly.
    run.stage("llc")
        .map_or_else(|| run.stages.iter().any(stops_early), stops_early)
}

fn triple<'a>(reader: &Reader<'a>, llc: &'a ToolCall) -> &'a str {
    let march = llc
        .value(&["march"])
        .or(reader.options.value(Opt::DefaultMarch))
        .unwrap_or_default();
    let by_march = ARCHITECTURES
        .iter()
        .copied()
        .find(|name| march.starts_with(name));
    llc.value(&["mtriple", "triple"])
        .or(reader.test.triple)
        .or(by_march)
        .unwrap_or("x86")
}

fn function(
    reader: &Reader<'_>,
    scrubber: &Scrubber,
    lines: &[&[u8]],
    at: Located<'_>,
) -> Result<Unit, Error> {
    let mut body = Vec::new();
    let ends = at.body.first().zip(at.body.last());
    let body_range = ends.map_or_default(|(first, last)| extent(reader.output, first, last));
    let raw = reader.filters.apply(at.body)?;
    let fixes_blank_lines = || reader.rule(|rules| rules.fixes_blank_lines);
    // An empty line cannot be checked first, or after a line that a filter took out.
    let is_uncheckable = |index, line: &[u8]| {
        (index == 0 || reader.filters.leave_gaps()) && line.trim().is_empty() && fixes_blank_lines()
    };
    for (index, line) in raw
        .iter()
        .enumerate()
        .filter(|(index, line)| !is_uncheckable(*index, line))
    {
        let is_dropped = index == 0 && raw.len() > 1 && scrubber.drops_first_line(line);
        if !is_dropped {
            // Scrubbing would empty a whitespace-only line, and `CHECK-EMPTY` would then fail to match it.
            let is_blank = line.is_all(is_blank) && fixes_blank_lines();
            scrubber.push(
                &if is_blank {
                    b"\t{{ $}}".into()
                } else {
                    reader.literal(line)
                },
                &mut body,
            );
        }
    }
    let function = Unit {
        name: at.name,
        heading: Heading::Label {
            text: at.label,
            has_final_newline: at.has_final_newline && reader.filters.is_empty(),
        },
        loose_body: scrubber.loosen(&body),
        body,
        start: extent(reader.output, lines[at.lines.start], lines[at.lines.start]).start,
        body_range,
        found: at.found,
    };
    Ok(function.shorten_if_stress())
}

fn block(
    job: &Job<'_>,
    chosen: &Chosen<'_>,
    variables: &mut InstVariables,
    mut block: BlockWriter<'_>,
) {
    if !job.shares_variables() {
        variables.forget_definitions();
    }
    if let Heading::Label { text: label, .. } = &chosen.unit.heading {
        // FileCheck matches substrings, so `CHECK-LABEL: foo:` would match an earlier `my_foo:`.
        let anchor = if job.rules.anchors_labels && is_ambiguous(chosen, label) {
            &b"{{^[_.]?}}"[..]
        } else {
            b""
        };
        block.check(BlockWriter::LABEL, &[anchor, label].concat());
    }
    for (index, line) in chosen.body.lines().enumerate() {
        match (index, job.filters.leave_gaps()) {
            (0, false) => block.check(BlockWriter::FIRST, line),
            (1.., _) if line.is_empty() => block.check(BlockWriter::EMPTY, b""),
            (_, true) => block.check(BlockWriter::PICKED, &variables.apply(line, chosen.scope)),
            (_, false) => block.check(BlockWriter::NEXT, &variables.apply(line, chosen.scope)),
        }
    }
}

/// Whether the label also matches something between the function before and its own.
fn is_ambiguous(chosen: &Chosen<'_>, label: &[u8]) -> bool {
    let functions = &chosen.reading.units;
    let Some(index) = functions
        .iter()
        .position(|function| function.name == chosen.unit.name)
    else {
        return false;
    };
    let previous_start = index
        .checked_sub(1)
        .map_or_default(|previous| functions[previous].start + label.len());
    let before = chosen
        .reading
        .output
        .get(previous_start..functions[index].start)
        .unwrap_or_default();
    chosen.unit.found == Found::ByScripts && before.contains_str(label)
}
