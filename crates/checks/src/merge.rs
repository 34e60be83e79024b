//! Finds the prefixes under which runs agree, and chooses those that get a block.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::Strategy;
use crate::function::{Function, Reading};
use crate::job::Job;

/// How many steps the search for a set of prefixes without overlap may take, for one function.
const SEARCH_BUDGET: usize = 10_000;

/// The ways in which LLVM's scripts merge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    /// Prefixes are tried as written, and none of a run that lacks the function is used.
    AsWritten,
    /// Prefixes are tried as written, and a run that lacks the function has no say.
    FirstUsable,
    /// The same, but the most widely shared prefixes are tried first.
    WidestFirst,
}

#[derive(Clone, Copy)]
enum Slot<'a> {
    Absent,
    Conflict,
    Held(&'a Function, &'a [u8]),
}

/// A block to write.
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub(crate) function: &'a Function,
    pub(crate) body: &'a [u8],
    /// The run on whose behalf it is written.
    pub(crate) reading: &'a Reading<'a>,
    /// The prefixes of that run whose variables the block may use. The last is its own.
    pub(crate) scope: &'a [&'a str],
}

impl<'a> Chosen<'a> {
    pub(crate) fn prefix(&self) -> &'a str {
        self.scope.last().copied().unwrap_or_default()
    }
}

struct Row<'a> {
    by_prefix: Vec<Slot<'a>>,
    emitted_by: Vec<bool>,
}

/// What each prefix holds for each function.
pub(crate) struct Merged<'a> {
    readings: Vec<&'a Reading<'a>>,
    rule: Rule,
    strategy: Strategy,
    prefixes: IndexSet<&'a str, FxBuildHasher>,
    /// For each run, its prefixes in the order tried: their numbers, and their names.
    lists: Vec<(Vec<usize>, Vec<&'a str>)>,
    functions: IndexMap<&'a [u8], Row<'a>, FxBuildHasher>,
}

impl<'a> Merged<'a> {
    pub(crate) fn new(
        job: &Job<'_>,
        rule: Rule,
        readings: impl IntoIterator<Item = &'a Reading<'a>>,
    ) -> Self {
        let readings: Vec<_> = readings.into_iter().collect();
        let mentions = || readings.iter().flat_map(|reading| &reading.prefixes).map(String::as_str);
        let (prefixes, counts) = (mentions().collect::<IndexSet<_, _>>(), mentions().counts());
        let list = |reading: &&'a Reading<'a>| {
            let mut names: Vec<&str> = reading.prefixes.iter().map(String::as_str).collect();
            if rule == Rule::WidestFirst {
                names.sort_by_key(|name| Reverse(counts[name]));
            }
            (names.iter().filter_map(|name| prefixes.get_index_of(name)).collect(), names)
        };
        let lists: Vec<(Vec<usize>, _)> = readings.iter().map(list).collect();

        let nearly_equal = job.generator.row().nearly_equal;
        let mut functions = IndexMap::default();
        let mut was_used = vec![false; prefixes.len()];
        for (run, (reading, (list, _))) in readings.iter().zip(&lists).enumerate() {
            for new in &reading.functions {
                let row = functions.entry(&new.name[..]).or_insert_with(|| Row {
                    by_prefix: vec![Slot::Absent; prefixes.len()],
                    emitted_by: vec![false; readings.len()],
                });
                row.emitted_by[run] = true;
                for &prefix in list {
                    row.by_prefix[prefix] = match row.by_prefix[prefix] {
                        Slot::Absent if was_used[prefix] && rule == Rule::AsWritten => Slot::Conflict,
                        Slot::Absent => Slot::Held(new, &new.body),
                        held @ Slot::Held(old, body) if body == new.body && old.heading == new.heading => {
                            held
                        }
                        Slot::Held(old, _) if nearly_equal(old, new) => Slot::Held(new, new.loose_body()),
                        _ => Slot::Conflict,
                    };
                }
            }
            list.iter().for_each(|&prefix| was_used[prefix] = true);
        }
        Self { readings, rule, strategy: job.strategy, prefixes, lists, functions }
    }

    /// The blocks of one function, in order.
    pub(crate) fn blocks(&self, name: &[u8]) -> Vec<Chosen<'_>> {
        let Some(row) = self.functions.get(name) else { return Vec::new() };
        let mut picks = self.walk(row);
        if self.strategy > Strategy::Scripts && !self.is_sound(row, &picks) {
            picks = self.search(row);
        }
        picks.into_iter().filter_map(|(run, position)| self.chosen(row, run, 0..position + 1)).collect()
    }

    /// Every function under every prefix, grouped by prefix. `None` stands for a conflict.
    pub(crate) fn all_blocks(&self) -> Vec<Option<Chosen<'_>>> {
        let mut written = IndexSet::<_, FxBuildHasher>::default();
        let mut blocks = Vec::new();
        for (run, (list, _)) in self.lists.iter().enumerate() {
            for (position, &prefix) in list.iter().enumerate() {
                let first_run = self.lists.iter().position(|(list, _)| list.contains(&prefix)).unwrap_or(run);
                for name in
                    self.readings[first_run].functions.iter().map(|function| &function.name[..]).unique()
                {
                    let block = self.chosen(&self.functions[name], run, position..position + 1);
                    if block.is_none() || written.insert((name, prefix)) {
                        blocks.push(block);
                    }
                }
            }
        }
        let is_doubled = |(list, _): &(Vec<usize>, _)| {
            let holds = |name, prefix: &&usize| written.contains(&(name, **prefix));
            self.functions
                .keys()
                .any(|&name| list.iter().unique().filter(|prefix| holds(name, prefix)).count() > 1)
        };
        if self.strategy > Strategy::Scripts && self.lists.iter().any(is_doubled) {
            return self.functions.keys().flat_map(|name| self.blocks(name)).map(Some).collect();
        }
        blocks
    }

    fn chosen(&self, row: &Row<'a>, run: usize, scope: std::ops::Range<usize>) -> Option<Chosen<'_>> {
        let (list, names) = &self.lists[run];
        let Slot::Held(function, body) = row.by_prefix[list[scope.end - 1]] else { return None };
        Some(Chosen { function, body, reading: self.readings[run], scope: &names[scope] })
    }

    /// The scripts' choice, as runs and positions in their lists: each run takes its first usable prefix.
    fn walk(&self, row: &Row<'_>) -> Vec<(usize, usize)> {
        let mut is_excluded = vec![false; self.prefixes.len()];
        for (list, _) in self.lists.iter().filter(|_| self.rule == Rule::AsWritten) {
            if list.iter().any(|&prefix| matches!(row.by_prefix[prefix], Slot::Absent)) {
                list.iter().for_each(|&prefix| is_excluded[prefix] = true);
            }
        }
        let mut is_written = vec![false; self.prefixes.len()];
        let mut picks = Vec::new();
        for (run, (list, _)) in self.lists.iter().enumerate() {
            for (position, &prefix) in list.iter().enumerate() {
                if is_written[prefix] {
                    break;
                }
                if let (Slot::Held(_, body), false) = (row.by_prefix[prefix], is_excluded[prefix]) {
                    is_written[prefix] = true;
                    picks.push((run, position));
                    // Parity: after a block that is only a label, the next prefix is tried too.
                    if !body.is_empty() || self.rule != Rule::AsWritten {
                        break;
                    }
                }
            }
        }
        picks
    }

    /// Whether no run gets two blocks, or one for a function that it lacks.
    fn is_sound(&self, row: &Row<'_>, picks: &[(usize, usize)]) -> bool {
        let mut is_picked = vec![false; self.prefixes.len()];
        picks.iter().for_each(|&(run, position)| is_picked[self.lists[run].0[position]] = true);
        self.lists.iter().zip(&row.emitted_by).all(|((list, _), &emits)| {
            let mut picked = list.iter().filter(|&&prefix| is_picked[prefix]);
            picked.next().is_none_or(|first| emits && picked.all(|other| other == first))
        })
    }

    /// The sound choice that covers the most runs, and of those the nearest to the order of the lists.
    fn search(&self, row: &Row<'_>) -> Vec<(usize, usize)> {
        let runs_of = |prefix: usize| {
            let runs: Vec<usize> = self.lists.iter().positions(|(list, _)| list.contains(&prefix)).collect();
            let is_usable = matches!(row.by_prefix[prefix], Slot::Held(..))
                && runs.iter().all(|&run| row.emitted_by[run]);
            if is_usable { runs } else { Vec::new() }
        };
        let members: Vec<Vec<usize>> = (0..self.prefixes.len()).map(runs_of).collect();
        let options =
            self.lists.iter().map(|(list, _)| list.iter().map(|&prefix| &members[prefix][..]).collect());
        best_cover(&options.collect_vec())
    }
}

/// Picks disjoint sets of runs that cover as many as possible. `options[run]` are the sets that hold that
/// run, best first, or empty ones in their place. Returns each set as a run and a position in its options.
pub(crate) fn best_cover(options: &[Vec<&[usize]>]) -> Vec<(usize, usize)> {
    struct Search<'s> {
        options: &'s [Vec<&'s [usize]>],
        is_decided: Vec<bool>,
        picks: Vec<(usize, usize)>,
        best: (usize, Vec<(usize, usize)>),
        steps: usize,
    }

    impl Search<'_> {
        fn go(&mut self, left_out: usize) {
            self.steps += 1;
            if left_out >= self.best.0 || self.steps > SEARCH_BUDGET {
                return;
            }
            let Some(run) = self.is_decided.iter().position(|decided| !decided) else {
                self.best = (left_out, self.picks.clone());
                return;
            };
            for (position, runs) in self.options[run].iter().enumerate() {
                if !runs.is_empty() && runs.iter().all(|&run| !self.is_decided[run]) {
                    self.picks.push((run, position));
                    self.with_decided(runs, left_out);
                    self.picks.pop();
                }
            }
            let could_be_covered = self.options[run].iter().any(|runs| !runs.is_empty());
            self.with_decided(&[run], left_out + usize::from(could_be_covered));
        }

        fn with_decided(&mut self, runs: &[usize], left_out: usize) {
            runs.iter().for_each(|&run| self.is_decided[run] = true);
            self.go(left_out);
            runs.iter().for_each(|&run| self.is_decided[run] = false);
        }
    }

    let is_decided = vec![false; options.len()];
    let mut search =
        Search { options, is_decided, picks: Vec::new(), best: (usize::MAX, Vec::new()), steps: 0 };
    search.go(0);
    search.best.1
}
