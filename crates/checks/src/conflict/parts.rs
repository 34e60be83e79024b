//! One version of a test, parted into the user's lines and the generated lines between them.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::format::Format;
use crate::syntax::check_line::{Prefixes, is_any_separator};
use crate::syntax::checks::Checks;
use crate::syntax::header::{self, Header};
use crate::syntax::layout::Placement;
use crate::syntax::source::{self, Line};
use crate::syntax::{label, outline};
use crate::{Generator, Run};

pub(super) struct Parts<'a> {
    pub(super) headers: Vec<Header<'a>>,
    /// With their trailing whitespace, which in a string is part of the program.
    pub(super) own: Vec<Line<'a>>,
    pub(super) chunks: Vec<Chunk<'a>>,
    pub(super) placement: Option<Placement>,
}

/// Generated lines that follow each other, with the checks of at most one block.
pub(super) struct Chunk<'a> {
    /// How many of the user's lines are above it.
    pub(super) position: usize,
    /// That of its checks, if it has any.
    pub(super) prefix: Option<&'a [u8]>,
    /// The name in the label of its block, if that stands outside its function.
    pub(super) function: Vec<u8>,
    pub(super) lines: Vec<&'a [u8]>,
}

impl<'a> Parts<'a> {
    /// A line counts as generated if it does in any of `formats`, as git may have mixed the versions.
    pub(super) fn new(text: &'a [u8], formats: &[Format]) -> Self {
        let lines = source::lines(text);
        let headers = header::all(&lines);
        let formats = if headers.is_empty() { &[] } else { formats };
        let prefixes = formats
            .iter()
            .flat_map(|format| &format.runs)
            .flat_map(Run::prefixes)
            .collect_vec();
        let prefixes: Prefixes<'_> = prefixes.iter().collect();
        let mut checks = Checks::parse(
            &lines,
            &outline::functions(&lines),
            &prefixes,
            header::marker(&headers),
        );
        for layout in formats.iter().flat_map(|format| &format.layouts) {
            layout.mark(&mut checks, |_| true);
        }
        let placement = formats.first().map(|format| format.layouts[0].placement);
        let marks = placement.map_or_else(
            || vec![false; lines.len()],
            |placement| generated_lines(&lines, &checks, placement),
        );

        let (mut own, mut chunks, mut last_block) = (Vec::new(), Vec::<Chunk<'a>>::new(), None);
        for (index, text) in source::untrimmed(text).enumerate() {
            if !marks[index] {
                own.push(Line {
                    text,
                    ..lines[index]
                });
                continue;
            }
            let number = checks.at(index).map(|check| check.block);
            let goes_on = |chunk: &&mut Chunk<'_>| {
                chunk.position == own.len() && (number.is_none() || number == last_block)
            };
            if let Some(chunk) = chunks.last_mut().filter(goes_on) {
                chunk.lines.push(text);
                continue;
            }
            let block = number.map(|number| &checks.blocks[number]);
            let label = block
                .filter(|block| block.place.function.is_none())
                .and_then(|block| block.label);
            chunks.push(Chunk {
                position: own.len(),
                prefix: block.map(|block| block.prefix),
                function: label.map_or_default(|label| label::name(label.pattern()).into_owned()),
                lines: vec![text],
            });
            last_block = number;
        }
        Self {
            headers,
            own,
            chunks,
            placement,
        }
    }

    /// The user's lines among those with these indices.
    pub(super) fn own_within(&self, indices: &Range<usize>) -> Vec<&'a [u8]> {
        let count_above = |index| self.own.partition_point(|line| line.number <= index);
        let lines = &self.own[count_above(indices.start)..count_above(indices.end)];
        lines.iter().map(|line| line.text).collect()
    }
}

/// For each line, whether a generator writes it: its checks, what parts them, and the footer.
fn generated_lines(lines: &[Line<'_>], checks: &Checks<'_>, placement: Placement) -> Vec<bool> {
    let is_generated = |index: usize| checks.at(index).is_some_and(|check| check.is_generated);
    let mut marks: Vec<bool> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let follows_ours = marks.last() == Some(&true);
        marks.push(match line.text {
            [] => follows_ours && placement == Placement::Report,
            text if is_any_separator(text) => {
                follows_ours
                    || checks.at(index.wrapping_sub(1)).is_some()
                    || text.ends_with(b".") && is_generated(index + 1)
            }
            _ => is_generated(index),
        });
    }
    if placement == Placement::BelowLines {
        marks[Generator::Mc
            .behaviour()
            .reorderable(lines)
            .unwrap_or(lines)
            .len()..]
            .fill(true);
    }
    marks[source::footer(lines)].fill(true);

    let mut is_disabled = false;
    for (line, mark) in lines.iter().zip(&mut marks) {
        if let Some((_, options)) = line.text.split_once_str("UTC_ARGS:") {
            let switch = options
                .fields()
                .filter(|word| matches!(*word, b"--disable" | b"--enable"));
            is_disabled = switch
                .last()
                .map_or(is_disabled, |word| word == b"--disable");
        }
        *mark &= !is_disabled;
    }
    marks
}
