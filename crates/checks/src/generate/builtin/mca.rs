//! Reports from llvm-mca, which are checked whole at the end of the test.

mod align;

use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::Scan;

use crate::generate::generator::{
    Generate, Job, Merging, Property, Reader, Reading, Row, Shape, Unit, Written,
};
use crate::generate::shared::merge::by_position;
use crate::syntax::check_line::{Directive, is_separator};
use crate::syntax::layout::Placement;
use crate::{Error, ToolCall};

pub(crate) struct Mca;

impl Generate for Mca {
    fn row(&self) -> &'static Row {
        &Row {
            name: "mca",
            script: "update_mca_test_checks.py",
            tool: "llvm-mca",
            options: &[],
            marker: "#",
            shape: Shape::Alone,
            placement: Placement::Report,
            merging: Merging::AsWritten,
            properties: &[
                Property::FixedMarker,
                Property::RecordsNoOptions,
                Property::WritesNoFooter,
            ],
        }
    }

    fn suits(&self, mca: &ToolCall) -> bool {
        !mca.must_fail
    }

    fn read(&self, reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
        Ok(blocks(reader.output)
            .into_iter()
            .map(|body| Unit {
                body,
                ..Unit::default()
            })
            .collect())
    }

    fn write<'a>(&self, job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
        let prefixes = || {
            readings
                .iter()
                .flat_map(|reading| reading.prefixes)
                .map(String::as_str)
        };
        let mut writer = ReportWriter {
            job,
            written: Written::default(),
            frozen: Vec::new(),
            width: prefixes().map(str::len).max().unwrap_or_default(),
        };
        writer.copy_test();
        let common = prefixes()
            .filter(|&prefix| {
                readings
                    .iter()
                    .all(|reading| reading.prefixes.iter().any(|listed| listed == prefix))
            })
            .min();

        for position in 0..readings
            .iter()
            .map(|reading| reading.units.len())
            .max()
            .unwrap_or_default()
        {
            let blocks = by_position::for_report(readings, position, &job.rules)?;
            let lines = blocks
                .iter()
                .map(|&(prefix, text)| (prefix, text.lines().collect_vec()))
                .collect_vec();
            let is_alike = lines
                .iter()
                .map(|(_, lines)| (lines.len(), lines.first()))
                .all_equal();
            match common.filter(|_| is_alike && !blocks.iter().map(|(_, text)| text).all_equal()) {
                Some(common) => writer.merged(common, &lines),
                None => lines
                    .iter()
                    .filter(|(_, lines)| !lines.is_empty())
                    .for_each(|(prefix, lines)| writer.whole(prefix, lines)),
            }
        }
        writer.written.text.pop_while(<[u8]>::is_empty);
        Ok(writer.written)
    }

    /// Pads the reports with empty parts until their equal parts line up, and names each after its place.
    fn align(&self, readings: &mut [Reading<'_>]) {
        let bodies =
            |reading: &Reading<'_>| reading.units.iter().map(|unit| unit.body.clone()).collect();
        let lists = align::align(readings.iter().map(bodies));
        for (reading, list) in readings.iter_mut().zip(lists) {
            let unit = |(body, position)| {
                Arc::new(Unit {
                    name: format!("block {position}").into(),
                    body,
                    ..Unit::default()
                })
            };
            reading.units = list.into_iter().zip(1..).map(unit).collect();
        }
    }
}

fn blocks(output: &[u8]) -> Vec<Vec<u8>> {
    let text = bstr::join(
        "\n",
        output.lines().map(|line| {
            if line.trim_ascii().is_empty() {
                b""
            } else {
                line
            }
        }),
    );
    text.split_str("\n\n")
        .map(|block| block.run_of(|byte| byte == b'\n').1.trim_ascii_end().into())
        .collect()
}

struct ReportWriter<'a> {
    job: &'a Job<'a>,
    written: Written,
    /// Prefixes with a `-NOT` check, whose checks are hand-written from there on.
    frozen: Vec<&'a [u8]>,
    width: usize,
}

impl ReportWriter<'_> {
    fn copy_test(&mut self) {
        let out = &mut self.written.text;
        for line in self.job.lines.iter().map(|line| line.text) {
            let check = self.job.managed.check(line);
            if line.starts_with(b"#") {
                self.frozen.extend(
                    check
                        .filter(|check| check.directive == Directive::Not)
                        .map(|check| check.prefix),
                );
                if check.is_none_or(|check| self.frozen.contains(&check.prefix)) {
                    out.line(line);
                }
            } else if check.is_none()
                && !is_separator(line, ";")
                && !(line.is_empty() && out.last_line() == Some(b""))
            {
                out.join(&[
                    if line.is_indented() { b"  " } else { b"" },
                    line.trim_ascii_start(),
                ]);
            }
        }
        if out.last_line() != Some(b"") {
            out.line("");
        }
    }

    fn check(&mut self, prefix: &str, is_first: bool, line: &[u8]) {
        if !self.frozen.contains(&prefix.as_bytes()) {
            let padding = b" ".repeat(self.width - prefix.len() + 1);
            let line = self.job.literal(line);
            let directive = if is_first { b":     " } else { b"-NEXT:" };
            self.written.text.join(&[
                b"# ",
                prefix.as_bytes(),
                directive,
                &padding,
                line.trim_ascii_end(),
            ]);
            self.written.mark_used(prefix);
        }
    }

    fn whole(&mut self, prefix: &str, lines: &[&[u8]]) {
        lines
            .iter()
            .enumerate()
            .for_each(|(index, line)| self.check(prefix, index == 0, line));
        self.written.text.line("");
    }

    /// Writes blocks of equal length as one, with the lines that all have under the common prefix.
    fn merged(&mut self, common: &str, blocks: &[(&str, Vec<&[u8]>)]) {
        let is_shared = |&index: &usize| blocks.iter().map(|(_, lines)| lines[index]).all_equal();
        let mut previous: Option<(&str, usize)> = None;
        for (is_shared, stretch) in &(0..blocks[0].1.len()).chunk_by(is_shared) {
            let stretch = stretch.collect_vec();
            for (prefix, lines) in blocks.iter().take(if is_shared { 1 } else { usize::MAX }) {
                let prefix = if is_shared { common } else { prefix };
                if previous
                    .is_some_and(|(old, count)| old == common || prefix == common || count > 1)
                {
                    self.written.text.line("");
                }
                stretch
                    .iter()
                    .for_each(|&index| self.check(prefix, index == 0, lines[index]));
                previous = Some((prefix, stretch.len()));
            }
        }
        self.written.text.line("");
    }
}
