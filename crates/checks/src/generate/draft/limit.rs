//! Limits a draft to the functions that the caller names. Every other line stays as it was.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag};

use crate::generate::generator::{Job, Written};
use crate::syntax::align::diff;
use crate::syntax::check_line::is_any_separator;
use crate::syntax::checks::Checks;
use crate::syntax::label::Names;
use crate::syntax::outline;
use crate::syntax::source::{self, Line};
use crate::syntax::text::Text;

/// The functions that the caller means by `name`, as the output calls them.
pub(super) fn meant_by<'w>(name: &str, written: &'w Written) -> Vec<&'w [u8]> {
    let exact = written
        .placed
        .iter()
        .filter(|placed| *placed == name.as_bytes());
    let renamed = written
        .source_names
        .iter()
        .filter(|(_, own)| own == name.as_bytes());
    exact
        .chain(renamed.map(|(symbol, _)| symbol))
        .map(Vec::as_slice)
        .collect()
}

/// What some lines are, and so which lines of the other text they correspond to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Region<'a> {
    /// A function that holds its checks.
    Function(Vec<u8>),
    /// One prefix's checks for a function that they stand outside of.
    Block(&'a [u8], &'a [u8]),
    Line(&'a [u8]),
}

/// A text cut into pieces.
struct Cut<'a> {
    pieces: Vec<Region<'a>>,
    /// For each piece, its indices into `lines`.
    ranges: Vec<Range<usize>>,
    /// With their trailing whitespace.
    lines: Vec<&'a [u8]>,
}

/// The `old` lines of the job, with the `chosen` functions as they are in the `new` text.
pub(super) fn splice(
    job: &Job<'_>,
    old: &[Line<'_>],
    new: &[u8],
    emitted: &Names<'_>,
    chosen: &FxHashSet<Vec<u8>>,
) -> Vec<u8> {
    let old = Cut::new(job, job.text, old, emitted);
    let new = Cut::new(job, new, &source::lines(new), emitted);
    let is_chosen = |piece: &Region<'_>| match piece {
        Region::Function(name) => chosen.contains(name),
        Region::Block(name, _) => chosen.contains(*name),
        Region::Line(_) => false,
    };

    let mut out = Text::default();
    let mut copy = |cut: &Cut<'_>, pieces: Range<usize>, is_wanted: bool| {
        for index in pieces.filter(|&index| is_chosen(&cut.pieces[index]) == is_wanted) {
            cut.lines[cut.ranges[index].clone()]
                .iter()
                .for_each(|line| out.line(line));
        }
    };
    for change in diff(Algorithm::Myers, &old.pieces, &new.pieces) {
        match change.as_tag_tuple() {
            (DiffTag::Equal, olds, news) => {
                for (old_index, new_index) in olds.zip(news) {
                    copy(&old, old_index..old_index + 1, false);
                    copy(&new, new_index..new_index + 1, true);
                }
            }
            // A new block keeps to its side of the global checks that changed next to it.
            (_, olds, news) if new.pieces[news.clone()].first().is_some_and(is_chosen) => {
                copy(&new, news, true);
                copy(&old, olds, false);
            }
            (_, olds, news) => {
                copy(&old, olds, false);
                copy(&new, news, true);
            }
        }
    }
    out.into_bytes()
}

impl<'a> Cut<'a> {
    fn new(job: &Job<'_>, text: &'a [u8], lines: &[Line<'a>], emitted: &Names<'a>) -> Self {
        let spans = if job.task.row.placement.is_within_functions() {
            outline::functions(lines)
        } else {
            Vec::new()
        };
        let checks = Checks::parse(lines, &spans, &job.managed, job.task.marker.as_bytes());
        let mut spans = spans.into_iter().peekable();
        let (mut pieces, mut ranges, mut at) = (Vec::new(), Vec::new(), 0);
        while at < lines.len() {
            let (piece, end) = match spans.next_if(|span| span.lines.start <= at) {
                Some(span) => (Region::Function(span.name.into()), span.lines.end.max(at)),
                None => block(&checks, lines, at, emitted)
                    .unwrap_or((Region::Line(lines[at].text), at + 1)),
            };
            pieces.push(piece);
            ranges.push(at..end);
            at = end;
        }
        let untrimmed = source::untrimmed(text).collect_vec();
        Self {
            pieces,
            ranges,
            lines: lines
                .iter()
                .map(|line| untrimmed[line.number - 1])
                .collect(),
        }
    }
}

/// The block that starts at the line with index `start`, and the index of the line after it.
fn block<'a>(
    checks: &Checks<'a>,
    lines: &[Line<'a>],
    start: usize,
    emitted: &Names<'a>,
) -> Option<(Region<'a>, usize)> {
    let first = checks.at(start).filter(|check| check.code.is_empty())?;
    let block = &checks.blocks[first.block];
    let name = match block.label {
        Some(label) if checks.all[block.checks[0]].index == start => emitted.labelled_by(&label),
        _ => emitted.labelled_by(first),
    }?;
    let goes_on = |index: &usize| {
        checks.at(*index).is_some_and(|check| {
            check.block == first.block
                && emitted
                    .labelled_by(check)
                    .is_none_or(|other| other == name || block.label.is_some())
        })
    };
    let end = (start..).find(|index| !goes_on(index))?;
    // A separator with a dot opens the global checks.
    let has_separator = lines
        .get(end)
        .is_some_and(|line| is_any_separator(line.text) && !line.text.ends_with(b"."));
    Some((
        Region::Block(name, block.prefix),
        end + usize::from(has_separator),
    ))
}
