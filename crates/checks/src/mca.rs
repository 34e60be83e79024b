//! Reports from llvm-mca, which are checked whole at the end of the test.

mod align;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::check_line::{Directive, is_separator};
use crate::function::{Function, Reading};
use crate::job::{Job, Written};
use crate::merge::best_cover;
use crate::scan::{Scan, to_string};
use crate::{Error, Gap};

/// Each run has one function for each block of the report, aligned with the other runs by empty ones.
pub(crate) fn read<'a>(job: &Job<'a>) -> Result<Vec<Reading<'a>>, Error> {
    let mut readings = job.read_outputs(|_, _| Ok(Vec::new()))?;
    let lists = align::align(readings.iter().map(|reading| blocks(&reading.output)));
    for (reading, list) in readings.iter_mut().zip(lists) {
        let function = |(body, position)| Function {
            name: format!("block {position}").into(),
            body,
            ..Function::default()
        };
        reading.functions = list.into_iter().zip(1..).map(function).collect();
    }
    Ok(readings)
}

fn blocks(output: &[u8]) -> Vec<Vec<u8>> {
    let text =
        bstr::join("\n", output.lines().map(|line| if line.trim_ascii().is_empty() { b"" } else { line }));
    text.split_str("\n\n").map(|block| block.run_of(|byte| byte == b'\n').1.trim_ascii_end().into()).collect()
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let prefixes = || readings.iter().flat_map(|reading| &reading.prefixes).map(String::as_str);
    let mut writer = Writer {
        job,
        written: Written::default(),
        frozen: Vec::new(),
        width: prefixes().map(str::len).max().unwrap_or_default(),
    };
    writer.copy_test();
    let common = prefixes()
        .filter(|&prefix| readings.iter().all(|it| it.prefixes.iter().any(|listed| listed == prefix)))
        .min();

    for position in 0..readings.iter().map(|reading| reading.functions.len()).max().unwrap_or_default() {
        let blocks = assign(job, readings, position)?;
        let lines = blocks.iter().map(|&(prefix, text)| (prefix, text.lines().collect_vec())).collect_vec();
        let is_alike = lines.iter().map(|(_, lines)| (lines.len(), lines.first())).all_equal();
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

/// The prefixes that get the blocks at one position, in order. A group without any shows as an empty block.
fn assign<'r>(
    job: &Job<'_>,
    readings: &'r [Reading<'_>],
    position: usize,
) -> Result<Vec<(&'r str, &'r [u8])>, Error> {
    let mut groups: IndexMap<&[u8], Vec<&Reading<'_>>> = IndexMap::new();
    for reading in readings {
        let text = reading.functions.get(position).map(|block| &block.body[..]);
        // Parity: a run whose list has ended has no say.
        text.or(job.repairs().then_some(b""))
            .into_iter()
            .for_each(|text| groups.entry(text).or_default().push(reading));
    }

    let mut blocks = BTreeSet::new();
    for (&text, group) in &groups {
        let others = || groups.iter().filter(|(other, _)| **other != text).flat_map(|(_, group)| group);
        let own = |reading: &&'r Reading<'_>| -> BTreeSet<&'r str> {
            reading
                .prefixes
                .iter()
                .filter(|it| !others().any(|other| other.prefixes.contains(it)))
                .map(String::as_str)
                .collect()
        };
        let lists = group.iter().map(own).collect_vec();
        let chosen = match lists[0].iter().find(|prefix| lists.iter().all(|list| list.contains(*prefix))) {
            Some(&shared) => vec![shared],
            None if job.repairs() => without_overlap(&lists),
            None => lists.iter().filter_map(|list| list.first().copied()).collect(),
        };
        let unchecked = group
            .iter()
            .zip(&lists)
            .filter(|(_, list)| list.is_empty())
            .map(|(reading, _)| reading.run.line)
            .next();

        if let Some(line) = unchecked.filter(|_| chosen.is_empty() && !text.is_empty()) {
            let (function, rivals) = (
                to_string(text.lines().next().unwrap_or_default()),
                others().map(|it| it.run.line).collect(),
            );
            return Err(Error::Conflict(Gap { function, line, rivals, is_conflict: true }));
        }
        blocks.extend(chosen.into_iter().map(|prefix| (prefix, text)).pad_using(1, |_| ("", b"")));
    }
    Ok(blocks.into_iter().collect())
}

fn without_overlap<'p>(lists: &[BTreeSet<&'p str>]) -> Vec<&'p str> {
    let members = |prefix: &&str| lists.iter().positions(|list| list.contains(prefix)).collect_vec();
    let members = lists.iter().map(|list| list.iter().map(members).collect_vec()).collect_vec();
    let options = members.iter().map(|sets| sets.iter().map(Vec::as_slice).collect()).collect_vec();
    best_cover(&options)
        .into_iter()
        .filter_map(|(run, position)| lists[run].iter().nth(position).copied())
        .collect()
}

struct Writer<'a> {
    job: &'a Job<'a>,
    written: Written,
    /// Prefixes with a `-NOT` check, whose checks are hand-written from there on.
    frozen: Vec<&'a [u8]>,
    width: usize,
}

impl Writer<'_> {
    fn copy_test(&mut self) {
        let out = &mut self.written.text;
        for line in self.job.lines.iter().map(|line| line.text) {
            let check = self.job.managed.check(line);
            if line.starts_with(b"#") {
                self.frozen.extend(
                    check.filter(|check| check.directive == Directive::Not).map(|check| check.prefix),
                );
                if check.is_none_or(|check| self.frozen.contains(&check.prefix)) {
                    out.line(line);
                }
            } else if check.is_none()
                && !is_separator(line, ";")
                && !(line.is_empty() && out.last_line() == Some(b""))
            {
                out.join(&[if line.is_indented() { b"  " } else { b"" }, line.trim_ascii_start()]);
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
            self.written.text.join(&[b"# ", prefix.as_bytes(), directive, &padding, line.trim_ascii_end()]);
            self.written.mark_used(prefix);
        }
    }

    fn whole(&mut self, prefix: &str, lines: &[&[u8]]) {
        lines.iter().enumerate().for_each(|(index, line)| self.check(prefix, index == 0, line));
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
                if previous.is_some_and(|(old, count)| old == common || prefix == common || count > 1) {
                    self.written.text.line("");
                }
                stretch.iter().for_each(|&index| self.check(prefix, index == 0, lines[index]));
                previous = Some((prefix, stretch.len()));
            }
        }
        self.written.text.line("");
    }
}
