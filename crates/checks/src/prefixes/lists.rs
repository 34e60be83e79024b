//! Which runs list which prefixes. A prefix is a number here, and gets its name last.

use super::runs::Runs;

#[derive(Clone, Debug)]
pub(super) struct Lists {
    /// The prefixes of each run, as written.
    by_run: Vec<Vec<usize>>,
    /// The runs of each prefix. A number is never used again, so some may have none.
    by_prefix: Vec<Runs>,
}

impl Lists {
    pub(super) fn new(by_run: Vec<Vec<usize>>) -> Self {
        let count = by_run
            .iter()
            .flatten()
            .max()
            .map_or_default(|last| last + 1);
        let mut by_prefix = vec![Runs::NONE; count];
        for (run, list) in by_run.iter().enumerate() {
            for &prefix in list {
                by_prefix[prefix] |= Runs::only(run);
            }
        }
        Self { by_run, by_prefix }
    }

    pub(super) fn by_run(&self) -> &[Vec<usize>] {
        &self.by_run
    }

    /// The number that the next new prefix gets.
    pub(super) fn next_number(&self) -> usize {
        self.by_prefix.len()
    }

    pub(super) fn runs_of(&self, prefix: usize) -> Runs {
        self.by_prefix[prefix]
    }

    /// Each prefix that some run lists, with its runs.
    pub(super) fn prefixes(&self) -> impl Iterator<Item = (usize, Runs)> {
        let all = self.by_prefix.iter().copied().enumerate();
        all.filter(|(_, runs)| !runs.is_empty())
    }

    /// Adds a prefix at the end of the lists of `runs`.
    pub(super) fn append(&mut self, runs: Runs) -> usize {
        let prefix = self.next_number();
        self.by_prefix.push(runs);
        for run in runs.iter() {
            self.by_run[run].push(prefix);
        }
        prefix
    }

    /// Adds a prefix for `runs` ahead of their narrower ones, unless they have one to themselves.
    pub(super) fn insert(&mut self, runs: Runs) {
        if runs.is_empty() || self.by_prefix.contains(&runs) {
            return;
        }
        self.append(runs);
        for run in runs.iter() {
            let list = &mut self.by_run[run];
            let is_narrower = |&other: &usize| self.by_prefix[other].len() < runs.len();
            if let Some(place) = list.iter().position(is_narrower) {
                list[place..].rotate_right(1);
            }
        }
    }

    /// Takes `prefix` from the lists of `runs`.
    pub(super) fn remove(&mut self, prefix: usize, runs: Runs) {
        self.by_prefix[prefix] = self.by_prefix[prefix] - runs;
        for run in runs.iter() {
            self.by_run[run].retain(|&other| other != prefix);
        }
    }

    /// Drops the other prefixes, except from a run that would be left with none.
    pub(super) fn retain(&mut self, is_wanted: impl Fn(usize) -> bool) {
        let can_spare = (0..self.by_run.len())
            .filter(|&run| self.by_run[run].iter().any(|&prefix| is_wanted(prefix)))
            .collect();
        for prefix in (0..self.next_number()).filter(|&prefix| !is_wanted(prefix)) {
            self.remove(prefix, can_spare);
        }
    }

    /// Gives each run those prefixes of `order` that it has, in that order, if it has any.
    pub(super) fn arrange(&mut self, order: &[usize]) {
        self.retain(|prefix| order.contains(&prefix));
        for list in &mut self.by_run {
            list.sort_by_cached_key(|prefix| order.iter().position(|known| known == prefix));
            list.dedup();
        }
    }
}
