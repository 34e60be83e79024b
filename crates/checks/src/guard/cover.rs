//! The lines of one run's output that the generated checks of a draft cover, and the stretches between.

use std::range::RangeInclusive;

use bstr::ByteSlice;

use crate::filecheck::{Lines, Verdicts};
use crate::syntax::checks::Check;
use crate::syntax::source;
use crate::syntax::test::Test;

/// Places between the lines of a draft. Place `n` is above the line with index `n`.
pub(super) type Window = RangeInclusive<usize>;

/// The output between the matches of two generated checks that follow each other.
pub(super) struct Stretch<'a> {
    /// From the line of the first match through that of the second.
    pub(super) lines: Lines,
    /// Where a check stands that is to see this output.
    pub(super) window: Window,
    /// Whether the two checks leave room for output that they say nothing about.
    pub(super) is_open: bool,
    /// The check above it, and the one below.
    pub(super) neighbours: [Option<&'a Check<'a>>; 2],
}

pub(super) struct Cover<'a> {
    pub(super) output: Vec<&'a [u8]>,
    /// In order. The first starts at line 0, and the last never ends.
    stretches: Vec<Stretch<'a>>,
}

impl<'a> Cover<'a> {
    /// `verdicts` are those on the generated checks of `draft` alone.
    pub(super) fn new(draft: &'a Test<'a>, verdicts: &Verdicts, output: &'a [u8]) -> Self {
        let output: Vec<_> = output.lines().collect();
        let footer = source::footer(&draft.lines);
        let end = if footer.is_empty() {
            draft.lines.len()
        } else {
            footer.start
        };

        let matches = verdicts.iter().filter_map(|(&index, verdict)| {
            Some((Some(draft.checks.at(index)?), *verdict.matches().first()?))
        });
        let last = Lines {
            start: usize::MAX,
            last: usize::MAX,
        };
        let (mut above, mut start): (Option<&Check<'_>>, _) = (None, 0);
        let mut stretches = Vec::new();
        for (below, matched) in matches.chain([(None, last)]) {
            let between = output
                .get(start..matched.start.saturating_sub(1))
                .unwrap_or_default();
            stretches.push(Stretch {
                lines: Lines {
                    start,
                    last: matched.start,
                },
                window: Window {
                    start: above.map_or(0, |check| check.index + 1),
                    last: below.map_or(end, |check| check.index),
                },
                is_open: above
                    .zip(below)
                    .is_none_or(|(above, below)| leave_room(draft, above, below, between)),
                neighbours: [above, below],
            });
            (above, start) = (below, matched.last);
        }
        Self { output, stretches }
    }

    /// The stretch that starts on `line` after every match there, or that holds `line`.
    pub(super) fn after(&self, line: usize) -> &Stretch<'a> {
        &self.stretches[self.index_after(line)]
    }

    fn index_after(&self, line: usize) -> usize {
        let index = self
            .stretches
            .partition_point(|stretch| stretch.lines.last <= line);
        index.min(self.stretches.len() - 1)
    }

    pub(super) fn covers(&self, line: usize) -> bool {
        let stretch = self.after(line);
        line <= stretch.lines.start || !stretch.is_open
    }

    /// The stretches that a `-NOT` with this range must guard: the first, and each further open one.
    pub(super) fn within(&self, range: Lines) -> impl Iterator<Item = &Stretch<'a>> {
        let (first, further) = self.stretches[self.index_after(range.start)..].split_at(1);
        let further = further
            .iter()
            .take_while(move |stretch| stretch.lines.start < range.last);
        first
            .iter()
            .chain(further.filter(|stretch| stretch.is_open))
    }

    /// The line that the first generated check at or below `place` matches.
    pub(super) fn line_below(&self, place: usize) -> usize {
        let index = self
            .stretches
            .partition_point(|stretch| stretch.window.last < place);
        self.stretches
            .get(index)
            .map_or(usize::MAX, |stretch| stretch.lines.last)
    }

    pub(super) fn uncovered(&self) -> impl Iterator<Item = &'a [u8]> {
        let numbered = self.output.iter().zip(1..);
        numbered
            .filter(|(_, number)| !self.covers(*number))
            .map(|(line, _)| *line)
    }
}

/// Whether the output `between` two checks is more than what parts two basic blocks or two globals.
fn leave_room(draft: &Test<'_>, above: &Check<'_>, below: &Check<'_>, between: &[&[u8]]) -> bool {
    let is_among_globals = draft.checks.blocks[below.block].place.is_fenced;
    if below.directive.follows_on() {
        false
    } else if above.is_heading() || below.is_heading() {
        true
    } else if is_among_globals {
        !between.is_empty() || draft.checks.blocks[above.block].label.is_some()
    } else {
        between.iter().any(|line| !line.trim_ascii().is_empty())
    }
}
