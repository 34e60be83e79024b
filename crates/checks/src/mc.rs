//! What llvm-mc makes of each line of a test: instructions, encodings or a diagnostic.

mod batch;
mod template;
mod units;

use std::borrow::Cow;
use std::cmp::Reverse;

use bstr::ByteSlice;
use indexmap::IndexMap;
use itertools::Itertools;

use crate::check_line::{CheckLine, is_separator};
use crate::function::{Function, Reading};
use crate::job::{Job, Written};
use crate::merge::best_cover;
use crate::outline::Span;
use crate::source::Line;
use crate::text::Block;
use crate::{Error, Generator, Plan};

fn marker(plan: &Plan<'_>) -> &'static str {
    Generator::Mc.marker(plan.extension)
}

/// Whether the line is given to the tool, rather than a comment or a check.
fn is_test_line(line: &[u8], marker: &str) -> bool {
    !line.is_empty() && !line.trim_ascii_start().starts_with_str(marker) && CheckLine::parse(line).is_none()
}

/// Each test line, with the lines up to the next.
pub(crate) fn spans<'a>(plan: &Plan<'_>, lines: &[Line<'a>]) -> Vec<Span<'a>> {
    let starts = lines.iter().positions(|line| is_test_line(line.text, marker(plan))).chain([lines.len()]);
    starts
        .tuple_windows()
        .map(|(start, end)| Span { name: lines[start].text.trim_ascii().into(), lines: start..end })
        .collect()
}

/// The lines that the user wrote, as opposed to those that a template expands to.
pub(crate) fn users_lines<'l, 'a>(lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
    template::preamble(lines).unwrap_or(lines)
}

/// A line, and whether it must stay as it is.
type Expanded<'a> = (Cow<'a, [u8]>, bool);

/// The lines of the test, with any template expanded.
fn expanded<'a>(job: &Job<'a>) -> Result<Vec<Expanded<'a>>, Error> {
    let Some(preamble) = template::preamble(&job.lines) else {
        return Ok(job.lines.iter().map(|line| (line.text.into(), job.is_frozen(line))).collect());
    };
    let generated = template::expand(preamble)?.into_iter().flat_map(|line| [Vec::new(), line]);
    Ok(preamble
        .iter()
        .map(|line| (line.text.into(), true))
        .chain(generated.map(|line| (line.into(), false)))
        .collect())
}

/// Each run has one function for each test line. Its body is empty if the line prints nothing.
pub(crate) fn read<'a>(job: &Job<'a>) -> Result<Vec<Reading<'a>>, Error> {
    let lines = expanded(job)?;
    let lines: Vec<&[u8]> =
        lines.iter().map(|(line, _)| &**line).filter(|line| is_test_line(line, marker(job.plan))).collect();
    let read_run = |&index: &usize| {
        let results = batch::results(job, index, &lines)?;
        let function = |(line, body): (&&[u8], _)| Function {
            name: line.trim_ascii().into(),
            body,
            ..Function::default()
        };
        Ok(job.reading(index, lines.iter().zip(results).map(function).collect()))
    };
    job.runs.iter().map(read_run).collect()
}

pub(crate) fn write<'a>(job: &Job<'a>, readings: &[Reading<'a>]) -> Result<Written, Error> {
    let marker = marker(job.plan);
    let mut runs_of: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (run, reading) in readings.iter().enumerate() {
        reading.prefixes.iter().for_each(|prefix| runs_of.entry(prefix).or_default().push(run));
    }
    runs_of.sort_by_key(|_, runs| Reverse(runs.len()));

    let mut written = Written::default();
    let mut sort_keys = units::SortKeys::default();
    let mut index = 0;
    for (line, is_frozen) in expanded(job)? {
        if is_frozen || !(job.managed.owns(&line) || is_separator(&line, marker)) {
            written.text.line(&line);
        }
        if !is_test_line(&line, marker) {
            continue;
        }
        let result = |runs: &[usize]| {
            runs.iter().map(|&run| &readings[run].functions[index].body[..]).all_equal_value().ok()
        };
        let viable = runs_of
            .iter()
            .filter_map(|(&prefix, runs)| Some((prefix, &runs[..], result(runs)?)))
            .collect_vec();
        let encoded = viable
            .iter()
            .map(|&(.., result)| result)
            .filter(|result| marker == "#" && result.contains_str("encoding:"));
        sort_keys.extend(encoded.min().map(|result| (line.to_vec(), result)));

        let mut lines_below = 0;
        for (prefix, _, result) in choose(job, &viable, readings.len()).into_iter().sorted() {
            written.mark_used(prefix);
            if !is_frozen {
                check(
                    job,
                    result,
                    &mut lines_below,
                    Block { out: &mut written.text, leader: marker, prefix },
                );
            }
        }
        index += 1;
    }
    written.text = units::arrange(job, std::mem::take(&mut written.text), marker, &sort_keys);
    Ok(written)
}

/// A prefix whose runs all have the same result.
type Viable<'a> = (&'a str, &'a [usize], &'a [u8]);

fn choose<'a>(job: &Job<'_>, viable: &[Viable<'a>], run_count: usize) -> Vec<Viable<'a>> {
    if job.repairs() {
        let options = (0..run_count)
            .map(|run| viable.iter().map(|it| if it.1.contains(&run) { it.1 } else { &[] }).collect());
        return best_cover(&options.collect_vec())
            .into_iter()
            .map(|(_, position)| viable[position])
            .collect();
    }
    // Parity: a prefix that is passed over still claims its runs.
    let mut is_claimed = vec![false; run_count];
    let mut claim = |runs: &[usize]| {
        runs.iter().filter(|&&run| std::mem::replace(&mut is_claimed[run], true)).count() == 0
    };
    viable.iter().copied().filter(|(_, runs, _)| claim(runs)).collect()
}

fn check(job: &Job<'_>, result: &[u8], lines_below: &mut usize, mut block: Block<'_>) {
    for (index, line) in result.lines().enumerate() {
        *lines_below += 1;
        let position =
            if batch::is_diagnostic(line) { format!(":[[@LINE-{lines_below}]]") } else { String::new() };
        let text = job.literal(line);
        block.check(if index == 0 { ": " } else { "-NEXT: " }, &[position.as_bytes(), &text].concat());
    }
}
