//! The output of any tool, read and placed by the patterns of a project's declaration.

mod declaration;
mod parts;
mod posix;
mod scrub;

pub use declaration::Declaration;

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::{Scan, extent, is_blank, to_string};
use rustc_hash::FxHashMap;

use super::generator::{
    Found, Generate, Heading, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use super::shared::merge::{Chosen, Merged};
use super::shared::place::anchors::{self, Anchor};
use super::shared::transcript::{self, Transcript, is_old_check};
use crate::syntax::check_line::{Directive, is_separator};
use crate::syntax::label::Names;
use crate::syntax::layout::Placement;
use crate::syntax::source::Line;
use crate::syntax::test::Test;
use crate::syntax::text::{BlockWriter, escape};
use crate::{Error, Generator, Run, ToolCall};
use parts::Functions;
use scrub::Replacer;

/// A declaration names the script, the tool and the marker itself.
const WHOLE_OUTPUT: Row = Row {
    name: "",
    script: "",
    tool: "",
    options: &[],
    marker: "",
    shape: Shape::Any,
    placement: Placement::Transcript,
    merging: Merging::AsWritten,
    properties: &[Property::WritesNoFooter],
};

const BY_FUNCTION: Row = Row {
    placement: Placement::AboveFunctions,
    properties: &[Property::KeepsFirstLine, Property::WritesNoFooter],
    ..WHOLE_OUTPUT
};

impl Generate for Declaration {
    fn row(&self) -> &'static Row {
        if self.table.functions.is_some() {
            &BY_FUNCTION
        } else {
            &WHOLE_OUTPUT
        }
    }

    fn suits(&self, _: &ToolCall) -> bool {
        true
    }

    fn recognises(&self, _: &Test<'_>, run: &Run, output: &[u8]) -> bool {
        let has_function = |functions: &Functions| {
            output
                .lines()
                .any(|line| functions.start.find(line).is_some())
        };
        let suits = |built_in: &Generator| {
            run.stage(built_in.tool())
                .is_some_and(|call| built_in.behaviour().suits(call))
        };
        self.table.functions.as_ref().is_none_or(has_function) || !Generator::ALL.iter().any(suits)
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        let lines = reader.output.lines().collect_vec();
        let Some(functions) = &self.table.functions else {
            let mut body = Transcript::default();
            transcribe(reader, &lines, &mut Replacer::new(self), &mut body)?;
            return Ok(body.into_whole(reader.output));
        };

        let starts = lines.iter().enumerate();
        let mut starts = starts
            .filter_map(|(index, line)| Some((index, functions.start.find(line)?)))
            .peekable();
        let (mut units, mut namesakes) = (Vec::new(), Namesakes::default());
        while let Some((first, (start, name))) = starts.next() {
            let lines = &lines[first..starts.peek().map_or(lines.len(), |next| next.0)];
            let last = lines.iter().position(|line| functions.end.0.is_match(line));
            let lines = &lines[..last.map_or(lines.len(), |last| last + 1)];
            units.push(Unit {
                name: namesakes.next(&lines[0][name.clone()]),
                ..function(reader, self, lines, start, name)?
            });
        }
        Ok(units)
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let Some(functions) = &self.table.functions else {
            return transcript::write(job, readings);
        };
        let mut anchors = find_anchors(job, functions);
        follow_old_places(job, &mut anchors);
        rise_above_other_blocks(job, &mut anchors);
        anchors::follow_emission_order(&mut anchors, readings);
        let mut anchors = anchors::in_order(anchors).into_iter().peekable();

        let merged = Merged::new(job, job.task.row.merging, readings);
        let mut written = Written::default();
        let is_check = |index: usize| {
            job.lines
                .get(index)
                .is_some_and(|line| is_old_check(job, line.text))
        };
        let parts_blocks = |index: usize| {
            is_separator(job.lines[index].text, &job.task.marker)
                && is_check(index.wrapping_sub(1))
                && is_check(index + 1)
        };
        let has_separators = (0..job.lines.len()).any(parts_blocks);
        for (index, (line, text)) in job.verbatim_lines().enumerate() {
            for anchor in anchors.peeking_take_while(|anchor| anchor.line <= line.number) {
                let leader = to_string(line.text.run_of(is_blank).0) + &job.task.marker;
                for (position, chosen) in merged.blocks(&anchor.name).iter().enumerate() {
                    if position > 0 && has_separators {
                        written.text.line(&leader);
                    }
                    block(chosen, &leader, &mut written);
                }
                written.placed.push(anchor.name);
            }
            if job.is_frozen(line) || !(is_check(index) || parts_blocks(index)) {
                written.text.line(text);
            }
        }
        Ok(written)
    }
}

/// Tells functions of the same name apart by their order, as with the methods of two types.
#[derive(Default)]
struct Namesakes<'a>(FxHashMap<&'a [u8], usize>);

impl<'a> Namesakes<'a> {
    fn next(&mut self, name: &'a [u8]) -> Vec<u8> {
        let count = self.0.entry(name).or_default();
        *count += 1;
        match count {
            1 => name.into(),
            _ => [name, format!("#{count}").as_bytes()].concat(),
        }
    }
}

/// Its label runs from `start` through its `name`. Its body starts with the rest of that line.
fn function(
    reader: &Reader<'_>,
    declaration: &Declaration,
    lines: &[&[u8]],
    start: usize,
    name: Range<usize>,
) -> Result<Unit, Error> {
    let (line, mut scrubber) = (lines[0], Replacer::new(declaration));
    // The label must not match a function whose name only starts or ends like this one's.
    let (len, end): (_, &[u8]) = match line[name.end..].trim_ascii_end() {
        [] => (0, b"{{ *$}}"),
        [b' ' | b'\t', ..] => (0, b"{{ }}"),
        marks if marks.is_all(|byte| byte.is_ascii_punctuation()) => (marks.len(), b""),
        [byte, ..] => (usize::from(byte.is_ascii()), b""),
    };
    let anchor: &[u8] = if name.start == 0 { b"{{^}}" } else { b"" };
    let before = scrubber.scrub(&line[start..name.start]);
    let label = [
        anchor,
        before.trim_ascii_start(),
        &escape(&line[name.start..name.end + len]),
        end,
    ];

    let mut body = Transcript::default();
    body.push(scrubber.pattern(&line[name.end + len..]).trim_ascii_start());
    transcribe(reader, &lines[1..], &mut scrubber, &mut body)?;
    Ok(Unit {
        heading: Heading::Label {
            text: label.concat(),
            has_final_newline: false,
        },
        body: body.into_body(),
        body_range: extent(reader.output, line, lines[lines.len() - 1]),
        ..Unit::default()
    })
}

fn transcribe(
    reader: &Reader<'_>,
    lines: &[&[u8]],
    scrubber: &mut Replacer<'_>,
    body: &mut Transcript,
) -> Result<(), Error> {
    for (line, passes) in lines.iter().zip(reader.filters.judge(lines)?) {
        let pattern = passes.then(|| scrubber.pattern(line));
        match pattern.filter(|pattern| line.is_empty() || !pattern.is_empty()) {
            Some(pattern) => body.push(&pattern),
            None => body.skip(),
        }
    }
    Ok(())
}

fn find_anchors(job: &Job<'_>, functions: &Functions) -> Vec<Anchor> {
    let (mut anchors, mut namesakes) = (Vec::new(), Namesakes::default());
    for line in &job.lines {
        if !line
            .text
            .trim_ascii_start()
            .starts_with_str(&job.task.marker)
            && let Some((_, name)) = functions.in_test.find(line.text)
        {
            let name = namesakes.next(&line.text[name]);
            anchors.extend((!job.is_frozen(line)).then_some(Anchor {
                line: line.number,
                rank: (0, 0),
                name,
                found: Found::ByScripts,
            }));
        }
    }
    anchors
}

/// Moves the `anchors` above the blocks of a built-in generator. That one writes its blocks
/// right above the function, and would leave its separator behind if ours stood between.
fn rise_above_other_blocks(job: &Job<'_>, anchors: &mut [Anchor]) {
    let prefixes = job.test.all_prefixes();
    let ends_block = |line: &Line<'_>| is_separator(line.text, &job.task.marker);
    for anchor in anchors {
        let above = &job.lines[..job.lines.partition_point(|line| line.number < anchor.line)];
        if above.last().is_some_and(ends_block) {
            let is_in_block =
                |line: &&Line<'_>| ends_block(line) || prefixes.check(line.text).is_some();
            let blocks = above.iter().rev().take_while(is_in_block);
            let first = blocks.filter(|line| !ends_block(line)).last();
            anchor.line = first.map_or(anchor.line, |line| line.number);
        }
    }
}

/// Moves the `anchors` into their functions, if that is where the test has its first block.
fn follow_old_places(job: &Job<'_>, anchors: &mut [Anchor]) {
    let label = |line: &Line<'_>| {
        let (_, check) = job
            .managed
            .find(line.text)
            .filter(|(_, check)| check.directive == Directive::Label)?;
        let above = anchors
            .partition_point(|anchor| anchor.line < line.number)
            .checked_sub(1);
        let is_own = |&index: &usize| {
            Names([&anchors[index].name[..]].into_iter().collect())
                .labelled_by(&check)
                .is_some()
        };
        Some((above.filter(is_own), line.number))
    };
    let labels = job.lines.iter().filter_map(label).collect_vec();
    if let Some((Some(_), _)) = labels.first() {
        anchors.iter_mut().for_each(|anchor| anchor.line += 1);
        for (index, number) in labels
            .into_iter()
            .rev()
            .filter_map(|(index, number)| Some((index?, number)))
        {
            anchors[index].line = number;
        }
    }
}

fn block(chosen: &Chosen<'_>, leader: &str, written: &mut Written) {
    let Heading::Label { text: label, .. } = &chosen.unit.heading else {
        return;
    };
    let mut block = chosen.start_block(leader, written);
    block.check(BlockWriter::LABEL, label);
    let mut lines = chosen.body.lines();
    if let Some(rest) = lines.next().filter(|rest| !rest.is_empty()) {
        block.check(BlockWriter::SAME, rest);
    }
    transcript::check(
        lines,
        true,
        [BlockWriter::FIRST, BlockWriter::NEXT],
        &mut block,
    );
}
