//! Pairs old lines with new ones, in the manner of a patience diff, and lets each pair pass on its names.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Steps allowed for each line. Real tests need a few; the bound keeps the worst case linear.
const BUDGET_PER_LINE: usize = 64;
const BASE_BUDGET: usize = 2_000_000;

const WILDCARD: usize = usize::MAX;

/// A line as the number of its shape, and the name in each hole.
pub(super) struct Shaped {
    pub(super) shape: usize,
    pub(super) holes: Vec<usize>,
}

/// An old line and a new one.
type LineMatch = (usize, usize);

/// Pairs whose renames, from new names to old ones, are one-to-one.
#[derive(Default)]
struct Bundle {
    pairs: Vec<LineMatch>,
    old_for: FxHashMap<usize, usize>,
    new_for: FxHashMap<usize, usize>,
}

impl Bundle {
    fn accepts(&self, renames: &[(usize, usize)]) -> bool {
        renames.iter().all(|(new, old)| {
            self.old_for.get(new).is_none_or(|old_name| old_name == old)
                && self.new_for.get(old).is_none_or(|by| by == new)
        })
    }

    fn add(&mut self, renames: &[(usize, usize)]) {
        self.old_for.extend(renames.iter().copied());
        self.new_for
            .extend(renames.iter().map(|&(new, old)| (old, new)));
    }
}

pub(super) struct Aligner<'a> {
    old: &'a [Shaped],
    new: &'a [Shaped],
    is_taken: Vec<bool>,
    /// The final name of each new name that has one.
    settled: Vec<Option<usize>>,
    budget: usize,
}

impl<'a> Aligner<'a> {
    pub(super) fn new(old: &'a [Shaped], new: &'a [Shaped], is_taken: Vec<bool>) -> Self {
        let settled = is_taken
            .iter()
            .enumerate()
            .map(|(name, taken)| taken.then_some(name))
            .collect();
        Self {
            old,
            new,
            is_taken,
            settled,
            budget: BASE_BUDGET + BUDGET_PER_LINE * (old.len() + new.len()),
        }
    }

    /// The final name of each new name that got one, and which names are taken.
    pub(super) fn run(mut self) -> (Vec<Option<usize>>, Vec<bool>) {
        let mut ranges = vec![(0..self.old.len(), 0..self.new.len())];
        while let Some((old, new)) = ranges.pop().filter(|_| self.budget > 0) {
            self.budget = self.budget.saturating_sub(old.len() + new.len());
            let Some(bundle) =
                self.best_bundle(&longest_chain(self.pairs(old.clone(), new.clone())))
            else {
                continue;
            };
            for (&name, &old_name) in &bundle.old_for {
                (self.settled[name], self.is_taken[old_name]) = (Some(old_name), true);
            }
            let starts = bundle
                .pairs
                .iter()
                .rev()
                .map(|&(old, new)| (old + 1, new + 1))
                .chain([(old.start, new.start)]);
            let ends = [(old.end, new.end)]
                .into_iter()
                .chain(bundle.pairs.iter().rev().copied());
            let gaps = starts
                .zip(ends)
                .map(|(start, end)| (start.0..end.0, start.1..end.1));
            ranges.extend(gaps.filter(|(old, new)| !old.is_empty() && !new.is_empty()));
        }
        (self.settled, self.is_taken)
    }

    /// Pairs of lines that are equal but for names that are still free, the least ambiguous first.
    fn pairs(&self, old: Range<usize>, new: Range<usize>) -> Vec<LineMatch> {
        let limit = 2 * (old.len() + new.len());
        let key = |line: &Shaped, name: &dyn Fn(usize) -> Option<usize>| -> Vec<usize> {
            line.holes
                .iter()
                .map(|&hole| name(hole).unwrap_or(WILDCARD))
                .chain([line.shape])
                .collect()
        };
        let mut groups: IndexMap<_, (Vec<usize>, Vec<usize>), FxBuildHasher> = IndexMap::default();
        for at in old {
            groups
                .entry(key(&self.old[at], &|name| {
                    self.is_taken[name].then_some(name)
                }))
                .or_default()
                .0
                .push(at);
        }
        for at in new {
            groups
                .get_mut(&key(&self.new[at], &|name| self.settled[name]))
                .into_iter()
                .for_each(|group| group.1.push(at));
        }

        let mut pairs = Vec::new();
        for (old, new) in groups
            .values()
            .sorted_by_key(|(old, new)| old.len() * new.len())
        {
            if pairs.len() + old.len() * new.len() > limit {
                break;
            }
            pairs.extend(old.iter().copied().cartesian_product(new.iter().copied()));
        }
        pairs
    }

    fn best_bundle(&mut self, chain: &[LineMatch]) -> Option<Bundle> {
        // With its age. The largest comes first, and of those the oldest.
        let mut bundles: Vec<(Bundle, usize)> = Vec::new();
        for &pair in chain {
            let holes = self.new[pair.1]
                .holes
                .iter()
                .copied()
                .zip(self.old[pair.0].holes.iter().copied());
            let renames: Vec<_> = holes
                .filter(|&(new, _)| self.settled[new].is_none())
                .collect();
            let is_distinct_by = |key: fn(&(usize, usize)) -> (usize, usize)| {
                renames
                    .iter()
                    .map(key)
                    .sorted_unstable()
                    .tuple_windows()
                    .all(|(one, next)| one.0 != next.0 || one.1 == next.1)
            };
            if renames.len() > 1
                && !(is_distinct_by(|&rename| rename) && is_distinct_by(|&(new, old)| (old, new)))
            {
                continue;
            }
            let index = bundles
                .iter()
                .position(|(bundle, _)| bundle.accepts(&renames))
                .unwrap_or_else(|| {
                    bundles.push((Bundle::default(), bundles.len()));
                    bundles.len() - 1
                });
            bundles[index].0.pairs.push(pair);
            bundles[index].0.add(&renames);
            let rank = |(bundle, age): &(Bundle, usize)| (Reverse(bundle.pairs.len()), *age);
            let place =
                bundles[..index].partition_point(|other| rank(other) < rank(&bundles[index]));
            bundles[place..=index].rotate_right(1);
            self.budget = self.budget.saturating_sub(index);
            if self.budget == 0 {
                break;
            }
        }
        bundles.into_iter().next().map(|(bundle, _)| bundle)
    }
}

/// The longest run of pairs that rises on both sides.
fn longest_chain(mut pairs: Vec<LineMatch>) -> Vec<LineMatch> {
    pairs.sort_unstable_by_key(|&(old, new)| (old, Reverse(new)));
    let mut tops: Vec<usize> = Vec::new();
    let mut predecessors = Vec::with_capacity(pairs.len());
    for (index, &(_, new)) in pairs.iter().enumerate() {
        let pile = tops.partition_point(|&top| pairs[top].1 < new);
        predecessors.push(pile.checked_sub(1).map(|left| tops[left]));
        tops.splice(pile..tops.len().min(pile + 1), [index]);
    }
    let mut chain: Vec<LineMatch> =
        std::iter::successors(tops.last().copied(), |&pair| predecessors[pair])
            .map(|pair| pairs[pair])
            .collect();
    chain.reverse();
    chain
}
