//! Analyses, loop passes' logs and VPlans, as opt prints them.

mod patterns;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{Scan, extent, is_name, is_word, without_comment};

use super::ir::{Ir, whitespace};
use crate::generate::generator::{
    Found, Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::merge::{Chosen, Merged};
use crate::generate::shared::place::ir::{Site, Style, place};
use crate::settings::options::Opt;
use crate::settings::release::Conventions;
use crate::syntax::layout::Placement;
use crate::syntax::text::{BlockWriter, Text};
use crate::{Error, ToolCall};
use patterns::Patterns;

const ANALYSIS: &str = "Printing analysis ";
const VPLAN: &str = "VPlan for loop in ";

pub(crate) struct Analyses;

impl Generate for Analyses {
    fn row(&self) -> &'static Row {
        &Row {
            name: "analyze",
            script: "update_analyze_test_checks.py",
            tool: "opt",
            options: &[Opt::Function],
            marker: ";",
            shape: Shape::Alone,
            placement: Placement::InIrFunctions,
            merging: Merging::AsWritten,
            properties: &[
                Property::PreprocessesInLaterReleases,
                Property::ResolvesIfAndEscapesOutput,
            ],
        }
    }

    fn suits(&self, opt: &ToolCall) -> bool {
        !opt.must_fail && opt.pipes_stderr && !Ir.suits(opt)
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let output = reader.output;
        let kind = Printout::of(output, reader.release);
        let pieces: Vec<_> = match kind {
            Printout::Analyses => output.split_str(ANALYSIS).filter_map(analysis).collect(),
            Printout::LoopLogs => loop_marker()
                .split(output)
                .skip(1)
                .filter_map(loop_log)
                .collect(),
            Printout::VPlans => output.split_str(VPLAN).skip(1).filter_map(vplan).collect(),
        };
        let function = |(name, text, found): Excerpt<'_>| {
            let body = if kind == Printout::VPlans {
                Text::from_iter(reader.filters.apply(text.lines().collect())?).into_bytes()
            } else {
                let is_blank = |line: &[u8]| line.trim_ascii().is_empty();
                let mut lines: Vec<&[u8]> =
                    text.lines().skip_while(|line| is_blank(line)).collect();
                lines.pop_if(|line| !text.ends_with(b"\n") && is_blank(line));
                whitespace::normalize(&reader.filters.apply(lines)?)
            };
            let body_range = extent(output, name, text);
            Ok(Unit {
                name: name.into(),
                body,
                body_range,
                found,
                ..Unit::default()
            }
            .shorten_if_stress())
        };
        pieces.into_iter().map(function).collect()
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let merged = Merged::new(job, job.task.row.merging, readings);
        let mut with_vplans = readings
            .iter()
            .filter(|reading| Printout::of(&reading.output, job.rules.release) == Printout::VPlans)
            .map(|reading| reading.index)
            .collect_vec();
        // Parity: a VPlan has the short label too, if the last RUN line prints something else.
        if with_vplans.last() != readings.last().map(|reading| &reading.index) {
            with_vplans.clear();
        }

        let mut patterns = Patterns::default();
        Ok(place(job, Style::Verbatim, |site, _, written| {
            let Site::Function(name, _) = site else {
                return;
            };
            patterns.forget_definitions();
            for chosen in merged.blocks(name) {
                let mut block = chosen.start_block(";", written);
                let title = if with_vplans.contains(&chosen.reading.index) {
                    VPLAN
                } else {
                    ""
                };
                block.check(
                    BlockWriter::LABEL,
                    &[title.as_bytes(), b"'", name, b"'"].concat(),
                );
                body(job, &chosen, &mut patterns, block);
            }
        }))
    }

    fn nearly_equal(&self, one: &Unit, other: &Unit) -> bool {
        let [one, other] = [one, other].map(|function| {
            function
                .loose_body()
                .lines()
                .filter(|line| !line.trim_ascii_start().starts_with(b";"))
                .map(without_comment)
                .collect_vec()
        });
        one == other
    }
}

/// What an output holds.
#[derive(Clone, Copy, PartialEq)]
enum Printout {
    Analyses,
    LoopLogs,
    VPlans,
}

impl Printout {
    fn of(output: &[u8], release: &Conventions) -> Self {
        if output.contains_str(ANALYSIS) {
            Self::Analyses
        } else if release.knows_vplans && !loop_marker().is_match(output) {
            Self::VPlans
        } else {
            Self::LoopLogs
        }
    }
}

fn loop_marker() -> &'static regex::bytes::Regex {
    pattern!("(?:LV|LDist|HashRecognize): Checking a loop in ")
}

/// A function's name, and all that was printed about it.
type Excerpt<'a> = (&'a [u8], &'a [u8], Found);

fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_once_str("\n")
        .unwrap_or_else(|| text.split_at(text.len()))
}

fn analysis(piece: &[u8]) -> Option<Excerpt<'_>> {
    let (heading, text) = split_line(piece.trim_ascii_start());
    let (title, rest) = heading.after("'")?.split_once_str("'")?;
    let quoted = rest
        .trim_ascii_start()
        .after("for")?
        .trim_ascii_start()
        .after("function")?
        .trim_ascii();
    let name = quoted.strip_circumfix(b"'", b"':")?;
    let is_usual =
        name.is_all(is_name) && title.is_all(|byte| is_word(byte) || b" -".contains(&byte));
    Some((name, text, Found::by_scripts_if(is_usual)))
}

fn loop_log(piece: &[u8]) -> Option<Excerpt<'_>> {
    let (heading, text) = split_line(piece.trim_ascii_start());
    let (name, _) = heading.after("'")?.split_once_str("'")?;
    Some((name, text, Found::by_scripts_if(name.is_all(is_name))))
}

fn vplan(piece: &[u8]) -> Option<Excerpt<'_>> {
    let (name, _, found) = loop_log(piece)?;
    // Parity: the piece loses its final newline, and with it one empty line.
    let text = split_line(piece).1.strip_suffix(b"\n")?;
    Some((name, text, found))
}

fn body(job: &Job<'_>, chosen: &Chosen<'_>, patterns: &mut Patterns, mut block: BlockWriter<'_>) {
    let body = patterns.of(chosen.body, chosen.scope, &job.rules);
    let mut is_after_gap = false;
    for line in body.lines() {
        is_after_gap |= job.filters.leave_gaps();
        if line.trim_ascii().is_empty() {
            // To FileCheck, a line of blanks is not empty.
            is_after_gap |= job.rules.fixes_blank_lines && !line.is_empty();
            if !(is_after_gap && job.rules.fixes_blank_lines) {
                block.check(BlockWriter::EMPTY, b"");
            }
        } else {
            let starts_plan = job.rules.release.knows_vplans && line.contains_str("VPlan");
            let is_apart = std::mem::take(&mut is_after_gap) || starts_plan;
            block.check(
                if is_apart {
                    BlockWriter::PICKED
                } else {
                    BlockWriter::NEXT
                },
                line,
            );
        }
    }
    if !body.is_empty() {
        block.separator();
    }
}
