//! Prefixes that share no run, and serve as many runs as possible.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// How many steps the search may take, for one unit.
const BUDGET: usize = 10_000;

/// `usable[run]` are the prefixes that the run may use, best first. Returns each chosen prefix with the first of its runs.
pub(crate) fn best_cover<P: Copy + Eq + Hash>(usable: &[Vec<P>]) -> Vec<(usize, P)> {
    let mut runs_of: FxHashMap<P, Vec<usize>> = FxHashMap::default();
    for (run, prefixes) in usable.iter().enumerate() {
        for &prefix in prefixes {
            runs_of.entry(prefix).or_default().push(run);
        }
    }
    let sets = |prefixes: &Vec<P>| prefixes.iter().map(|prefix| &runs_of[prefix][..]).collect();
    let options = &Vec::from_iter(usable.iter().map(sets));
    let mut search = CoverSearch {
        options,
        is_decided: vec![false; options.len()],
        picks: Vec::new(),
        best: Vec::new(),
        fewest_left_out: usize::MAX,
        steps: 0,
    };
    search.go(0);
    let prefix = |(run, position): (usize, usize)| (run, usable[run][position]);
    search.best.into_iter().map(prefix).collect()
}

struct CoverSearch<'s> {
    /// For each run, the runs of each prefix that it may use.
    options: &'s [Vec<&'s [usize]>],
    is_decided: Vec<bool>,
    picks: Vec<(usize, usize)>,
    best: Vec<(usize, usize)>,
    fewest_left_out: usize,
    steps: usize,
}

impl CoverSearch<'_> {
    fn go(&mut self, left_out: usize) {
        self.steps += 1;
        if left_out >= self.fewest_left_out || self.steps > BUDGET {
            return;
        }
        let Some(run) = self.is_decided.iter().position(|decided| !decided) else {
            (self.fewest_left_out, self.best) = (left_out, self.picks.clone());
            return;
        };
        for (position, runs) in self.options[run].iter().enumerate() {
            if runs.iter().all(|&run| !self.is_decided[run]) {
                self.picks.push((run, position));
                self.with_decided(runs, left_out);
                self.picks.pop();
            }
        }
        let could_be_covered = !self.options[run].is_empty();
        self.with_decided(&[run], left_out + usize::from(could_be_covered));
    }

    fn with_decided(&mut self, runs: &[usize], left_out: usize) {
        runs.iter().for_each(|&run| self.is_decided[run] = true);
        self.go(left_out);
        runs.iter().for_each(|&run| self.is_decided[run] = false);
    }
}
