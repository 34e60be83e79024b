//! Sets of runs that do not overlap, and cover as many as possible.

/// How many steps the search may take, for one unit.
const BUDGET: usize = 10_000;

/// `options[run]` are the sets that hold that run, best first, or empty ones in their place. Returns each
/// chosen set as a run and a position in its options.
pub(crate) fn best_cover(options: &[Vec<&[usize]>]) -> Vec<(usize, usize)> {
    let mut search = CoverSearch {
        options,
        is_decided: vec![false; options.len()],
        picks: Vec::new(),
        best: Vec::new(),
        fewest_left_out: usize::MAX,
        steps: 0,
    };
    search.go(0);
    search.best
}

struct CoverSearch<'s> {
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
