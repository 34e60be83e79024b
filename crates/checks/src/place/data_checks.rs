//! Tells hand-written checks on data, which nothing generated replaces, from those on functions.

use std::cell::LazyCell;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Strategy;
use crate::check_line::{CheckLine, Directive, comment_text, look_generated};
use crate::function::Reading;
use crate::job::Job;
use crate::outline::{Names, Span};
use crate::scan::squeezed;
use crate::source::Line;

/// How many of the functions before some data are offered as its anchor, as the test may not define all.
const ANCHORS: usize = 8;

/// A check between the test's functions that matches only what lies between those of the output.
pub(super) struct DataCheck<'a> {
    pub(super) line: Line<'a>,
    /// The last functions that are printed before the text that it matches.
    pub(super) follows: Vec<Vec<u8>>,
}

/// One run's output with blanks squeezed, cut at its functions.
struct Layout<'r> {
    reading: &'r Reading<'r>,
    names: Vec<&'r [u8]>,
    /// The text before each function, and after the last.
    gaps: Vec<Vec<u8>>,
    functions: Vec<u8>,
}

impl<'r> Layout<'r> {
    fn new(reading: &'r Reading<'r>) -> Self {
        let mut layout = Self { reading, names: Vec::new(), gaps: Vec::new(), functions: Vec::new() };
        let mut position = 0;
        for function in reading.functions.iter().sorted_by_key(|function| function.extent.start) {
            layout.names.push(&function.name);
            layout.gaps.push(squeezed(&reading.output[position..function.extent.start.max(position)]));
            layout.functions.extend(squeezed(&reading.output[function.extent.clone()]));
            position = position.max(function.extent.end);
        }
        layout.gaps.push(squeezed(&reading.output[position..]));
        layout
    }

    /// The first gap from `start` on that has the longest literal of `check`, if no function has it.
    fn gap_of(&self, check: &CheckLine<'_>, start: usize) -> Option<usize> {
        let literal = squeezed(check.literals().max_by_key(|literal| literal.len())?);
        let gap = (start..self.gaps.len()).chain(0..start).find(|&gap| self.gaps[gap].contains_str(&literal));
        gap.filter(|_| !self.functions.contains_str(&literal))
    }
}

/// How far the checks of one prefix have come.
#[derive(Default)]
struct Cursor {
    gap: usize,
    is_on_data: bool,
}

pub(super) fn find<'a>(job: &Job<'a>, readings: &[Reading<'_>], spans: &[Span<'_>]) -> Vec<DataCheck<'a>> {
    let layouts = LazyCell::new(|| readings.iter().map(Layout::new).collect_vec());
    let names = LazyCell::new(|| Names(layouts.iter().flat_map(|layout| &layout.names).copied().collect()));
    let is_mark = |line: &Line<'_>| matches!(comment_text(line.text), Some(b"."));
    let is_in_group = |line: &Line<'_>| job.managed.owns(line.text) || is_mark(line);

    let mut data: Vec<DataCheck<'_>> = Vec::new();
    let mut cursors: FxHashMap<usize, Cursor> = FxHashMap::default();
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.lines.end));
    let ends = spans.iter().map(|span| span.lines.start).chain([job.lines.len()]);
    for (start, end) in starts.zip(ends) {
        let mut is_below_label = false;
        for group in job.lines[start..end].chunk_by(|one, next| is_in_group(one) && is_in_group(next)) {
            let checks = || group.iter().filter_map(|line| Some((line, job.managed.find(line.text)?.1)));
            let is_block = || checks().nth(2).is_some() && look_generated(checks().map(|(_, check)| check));
            if is_mark(&group[0]) || job.strategy < Strategy::Swept && is_block() {
                continue;
            }
            for (&line, check) in checks() {
                let has_prefix = |layout: &Layout<'_>| {
                    layout.reading.prefixes.iter().any(|it| it.as_bytes() == check.prefix)
                };
                let Some((run, layout)) = layouts.iter().find_position(|layout| has_prefix(layout)) else {
                    continue;
                };
                let cursor = cursors.entry(run).or_default();
                if let Some(name) = names.labelled_by(&check) {
                    let gap = layout
                        .names
                        .iter()
                        .position(|&printed| printed == name)
                        .map_or(cursor.gap, |index| index + 1);
                    (*cursor, is_below_label) = (Cursor { gap, is_on_data: false }, true);
                    // The comment above a function is that function's.
                    data.pop_if(|above| {
                        above.line.number + 1 == line.number && above.line.text.contains_str("Function Attrs")
                    });
                } else if check.directive == Directive::Not {
                    // One that needs a function's variable goes with that function's checks.
                    cursor.is_on_data |= !is_below_label && !check.pattern().contains_str("[[");
                } else if !check.directive.follows_on() {
                    let gap = layout.gap_of(&check, cursor.gap);
                    *cursor = Cursor { gap: gap.unwrap_or(cursor.gap), is_on_data: gap.is_some() };
                }
                let follows = layout.names[cursor.gap.saturating_sub(ANCHORS)..cursor.gap]
                    .iter()
                    .map(|&name| name.into());
                data.extend(cursor.is_on_data.then(|| DataCheck { line, follows: follows.collect() }));
            }
        }
        cursors.values_mut().for_each(|cursor| cursor.is_on_data = false);
    }
    data
}
