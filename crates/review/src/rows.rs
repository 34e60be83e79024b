//! Sets the old and the new lines of a change side by side.

use std::hash::Hash;
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_checks::syntax::align;
use rustc_hash::FxHashMap;
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use crate::line::Line;
use crate::renaming::Renaming;
use crate::words::{Class, Word};

/// How much a word or a line differs from what stands beside it, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Difference {
    /// Not at all.
    None,
    /// It is another register or name.
    Renamed,
    /// The other side has such a line elsewhere.
    Moved,
    /// The other side has something else, or nothing.
    Changed,
}

/// A stretch of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Its text, with each run of blanks as one space.
    pub text: String,
    /// How much it differs.
    pub difference: Difference,
}

/// An old line and the new one beside it. A side without a line has no pieces.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinePair {
    /// The old line.
    pub old: Vec<Piece>,
    /// The new line.
    pub new: Vec<Piece>,
    /// The numbers of the two lines, each if there is one.
    pub numbers: [Option<u32>; 2],
    /// Whether the data flow first differs in the old line, and whether in the new.
    pub is_suspect: [bool; 2],
}

impl LinePair {
    /// The greatest difference in it.
    pub fn difference(&self) -> Difference {
        let pieces = self.old.iter().chain(&self.new);
        pieces
            .map(|piece| piece.difference)
            .max()
            .unwrap_or(Difference::None)
    }
}

/// The places of an old and a new item that stand side by side.
type Pair = [Option<usize>; 2];

pub(crate) fn rows(
    lines: [&[&Line<'_>]; 2],
    numbers: &[Vec<u32>; 2],
    suspects: Pair,
) -> Vec<LinePair> {
    let (pairs, moved) = align(lines);
    let mut renaming = Renaming::default();
    let mut rows = Vec::with_capacity(pairs.len());
    for pair in pairs {
        let whole = |side: usize| {
            pair[side].map_or_default(|at| {
                let difference = if moved[side][at] {
                    Difference::Moved
                } else {
                    Difference::Changed
                };
                pieces(&lines[side][at].words, std::iter::repeat(difference))
            })
        };
        let [old, new] = match pair {
            [Some(old), Some(new)] => {
                side_by_side(&lines[0][old].words, &lines[1][new].words, &mut renaming)
            }
            _ => [0, 1].map(whole),
        };
        rows.push(LinePair {
            old,
            new,
            numbers: [0, 1].map(|side| Some(numbers[side][pair[side]?])),
            is_suspect: [0, 1].map(|side| pair[side].is_some() && pair[side] == suspects[side]),
        });
    }
    rows
}

/// Pairs lines of the same shape and, between those, lines with the same opcode that have not just moved.
fn align(lines: [&[&Line<'_>]; 2]) -> (Vec<Pair>, [Vec<bool>; 2]) {
    let stretches = diff(lines.map(|lines| lines.iter().map(|line| line.shape).collect()));
    let moved = moved(lines, &stretches);
    let mut pairs = Vec::new();
    for (is_equal, ranges) in stretches {
        if is_equal {
            pairs.extend(paired(true, ranges));
            continue;
        }
        let keys = [0, 1].map(|side| {
            let key = |at: usize| {
                (
                    moved[side][at].then_some(side),
                    lines[side][at].opcode.as_deref(),
                )
            };
            ranges[side].clone().map(key).collect()
        });
        for (is_equal, inner) in diff(keys) {
            let inner = [0, 1].map(|side| {
                ranges[side].start + inner[side].start..ranges[side].start + inner[side].end
            });
            let has_moved = [0, 1]
                .iter()
                .any(|&side| moved[side][inner[side].clone()].contains(&true));
            let is_replaced = inner[0].len() == inner[1].len() && !has_moved;
            pairs.extend(paired(is_equal || is_replaced, inner));
        }
    }
    (pairs, moved)
}

fn diff<K: Hash + Ord>([old, new]: [Vec<K>; 2]) -> Vec<(bool, [Range<usize>; 2])> {
    let stretch =
        |op: similar::DiffOp| (op.tag() == DiffTag::Equal, [op.old_range(), op.new_range()]);
    align::diff(Algorithm::Myers, old, new)
        .into_iter()
        .map(stretch)
        .collect()
}

fn paired(is_side_by_side: bool, [old, new]: [Range<usize>; 2]) -> Vec<Pair> {
    if is_side_by_side {
        old.zip(new)
            .map(|(old, new)| [Some(old), Some(new)])
            .collect()
    } else {
        old.map(|old| [Some(old), None])
            .chain(new.map(|new| [None, Some(new)]))
            .collect()
    }
}

/// For each line, whether it is left over, and one of its shape is left over on the other side too.
fn moved(lines: [&[&Line<'_>]; 2], stretches: &[(bool, [Range<usize>; 2])]) -> [Vec<bool>; 2] {
    let left_over = |side: usize| {
        let unequal = stretches.iter().filter(|(is_equal, _)| !is_equal);
        unequal.flat_map(move |(_, ranges)| ranges[side].clone())
    };
    let mut waiting: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for old in left_over(0) {
        waiting.entry(lines[0][old].shape).or_default().push(old);
    }
    let mut moved = lines.map(|lines| vec![false; lines.len()]);
    for new in left_over(1) {
        if let Some(old) = waiting.get_mut(&lines[1][new].shape).and_then(Vec::pop) {
            (moved[0][old], moved[1][new]) = (true, true);
        }
    }
    moved
}

fn side_by_side<'a>(
    old: &[Word<'a>],
    new: &[Word<'a>],
    renaming: &mut Renaming<'a>,
) -> [Vec<Piece>; 2] {
    let mut differences = [old, new].map(|words| vec![Difference::Changed; words.len()]);
    let shapes = [old, new].map(|words| words.iter().map(Word::shape).collect_vec());
    let is_alike = shapes[0] == shapes[1];
    let stretches = if is_alike {
        vec![(true, [0..old.len(), 0..new.len()])]
    } else {
        diff(shapes)
    };
    for (_, [olds, news]) in stretches.into_iter().filter(|(is_equal, _)| *is_equal) {
        for (at_old, at_new) in olds.zip(news) {
            let (old, new) = (&old[at_old], &new[at_new]);
            // Only lines of one shape are sure enough to say which name became which.
            let is_other_value = old.class == Class::Name && is_alike && !renaming.admit(old, new);
            let difference = match old.class {
                _ if old.text == new.text => Difference::None,
                Class::Name if is_other_value && old.name() != new.name() => Difference::Changed,
                _ => Difference::Renamed,
            };
            (differences[0][at_old], differences[1][at_new]) = (difference, difference);
        }
    }
    let [old_differences, new_differences] = differences;
    [pieces(old, old_differences), pieces(new, new_differences)]
}

fn pieces(words: &[Word<'_>], differences: impl IntoIterator<Item = Difference>) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut push = |text: &str, difference| match pieces.last_mut() {
        Some(last) if last.difference == difference => last.text += text,
        _ => pieces.push(Piece {
            text: text.into(),
            difference,
        }),
    };
    let mut previous = Difference::None;
    for (word, difference) in words.iter().zip(differences) {
        if word.follows_space {
            push(
                " ",
                if previous == difference {
                    difference
                } else {
                    Difference::None
                },
            );
        }
        push(&word.text.to_str_lossy(), difference);
        previous = difference;
    }
    pieces
}
