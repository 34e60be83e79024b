//! Follows the lines of one text of a test into another.

use std::hash::Hash;
use std::range::RangeInclusive;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use similar::{Algorithm, DiffOp, DiffTag};

use super::source;
use super::test::Test;

/// Compares two lists. Items are numbered first, so that the algorithms are compiled only once.
pub fn diff<T: Hash + Eq>(
    algorithm: Algorithm,
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
) -> Vec<DiffOp> {
    let mut items = IndexSet::<T, FxBuildHasher>::default();
    let old: Vec<usize> = old
        .into_iter()
        .map(|item| items.insert_full(item).0)
        .collect();
    let new: Vec<usize> = new
        .into_iter()
        .map(|item| items.insert_full(item).0)
        .collect();
    similar::capture_diff_slices(algorithm, &old, &new)
}

/// The lines that two texts share.
pub(crate) struct Alignment {
    /// The index of each such line in the old text and in the new, in order.
    shared: Vec<(usize, usize)>,
    /// How many lines the new text has.
    len: usize,
}

impl Alignment {
    /// Lines up two texts by a key for each line. A line without a key takes no part.
    pub(crate) fn by_keys<K: Hash + Eq>(old: Vec<Option<K>>, new: Vec<Option<K>>) -> Self {
        let len = new.len();
        let [(old_indices, old), (new_indices, new)]: [(Vec<usize>, Vec<K>); 2] =
            [old, new].map(|keys| {
                keys.into_iter()
                    .enumerate()
                    .filter_map(|(index, key)| Some((index, key?)))
                    .unzip()
            });
        let operations = diff(Algorithm::Patience, old, new).into_iter();
        let pairs = operations
            .filter(|operation| operation.tag() == DiffTag::Equal)
            .flat_map(|operation| operation.old_range().zip(operation.new_range()));
        let shared = pairs
            .map(|(old, new)| (old_indices[old], new_indices[new]))
            .collect();
        Self { shared, len }
    }

    /// Lines up all that stands above the footers.
    pub(crate) fn new(old: &Test<'_>, new: &Test<'_>) -> Self {
        let [old, new] = [old, new].map(|test| {
            // A check above a function is not the same one as an equal check within it.
            let text = |index: usize| test.lines[index].text.trim_ascii();
            let key = |index: usize| match test.checks.at(index) {
                Some(check) if !check.code.is_empty() => (check.code.trim_ascii(), None),
                Some(check) => (
                    text(index),
                    Some(test.checks.blocks[check.block].place.function.is_some()),
                ),
                None => (text(index), None),
            };
            above_footer(test).map(|index| Some(key(index?))).collect()
        });
        Self::by_keys(old, new)
    }

    /// Lines up the code and the generated checks of one run, whichever of its prefixes they have.
    pub(crate) fn for_run(old: &Test<'_>, new: &Test<'_>, run: usize) -> Self {
        let [old, new] = [old, new].map(|test| {
            let key = |index: usize| match test.checks.at(index) {
                Some(check) if !check.code.is_empty() => Some(check.code.trim_ascii()),
                Some(check) => (check.is_generated && check.is_for(&test.prefixes[run]))
                    .then(|| check.pattern()),
                None => Some(test.lines[index].text.trim_ascii())
                    .filter(|text| text.len() > 2 || *text == b"}"),
            };
            above_footer(test).map(|index| key(index?)).collect()
        });
        Self::by_keys(old, new)
    }

    /// The index in the new text of an old line, if that is still there.
    pub(crate) fn new_index(&self, old: usize) -> Option<usize> {
        let found = self.shared.binary_search_by_key(&old, |&(old, _)| old);
        found.ok().map(|at| self.shared[at].1)
    }

    /// The places in the new text between the shared lines above and below an old line. Place `n` is
    /// above the line with index `n`.
    pub(crate) fn home(&self, old: usize) -> RangeInclusive<usize> {
        self.between(old, old + 1)
    }

    /// The places between the shared lines that lie above `start`, and those from `end` on.
    pub(crate) fn between(&self, start: usize, end: usize) -> RangeInclusive<usize> {
        let [above, below] =
            [start, end].map(|bound| self.shared.partition_point(|&(old, _)| old < bound));
        RangeInclusive {
            start: self.shared[..above].last().map_or(0, |&(_, new)| new + 1),
            last: self.shared.get(below).map_or(self.len, |&(_, new)| new),
        }
    }
}

/// The index of each line, or `None` for one of a footer that more lines follow. A last footer is left out.
fn above_footer(test: &Test<'_>) -> impl Iterator<Item = Option<usize>> {
    let footer = source::footer(&test.lines);
    let end = if footer.end == test.lines.len() {
        footer.start
    } else {
        test.lines.len()
    };
    (0..end).map(move |index| (!footer.contains(&index)).then_some(index))
}
