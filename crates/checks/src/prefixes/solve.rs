//! Chooses sets of runs to give prefixes to. It knows nothing of tests, names or generators.
//!
//! A *class* is a set of runs that agree on a function. A prefix can check the function if all its runs
//! are in one class. So each class must be tiled by prefixes, and each tile costs one block.

mod classes;
mod fix;
mod optimize;

use super::lists::Lists;
use super::runs::Runs;
use crate::generate::generator::Merging;
use classes::Classes;

pub(super) use fix::Hints;

/// What to choose prefixes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PrefixGoal {
    /// Give every run a block for every function, with the smallest change to the test.
    Fix,
    /// Only remove the prefixes that the footer lists as unused.
    Tidy,
    /// Fix, make the checks short, and remove unused prefixes and the blocks of unlisted ones.
    Optimize,
}

/// Which runs agree on which functions.
#[derive(Clone, Debug)]
pub struct Agreement(Classes);

impl Default for Agreement {
    fn default() -> Self {
        Self::new(Merging::FirstUsable)
    }
}

impl Agreement {
    /// The most runs that prefixes can be chosen for. Any further ones are ignored.
    pub const MAX_RUNS: usize = Runs::CAPACITY;

    pub(super) fn new(merging: Merging) -> Self {
        Self(Classes::new(merging))
    }

    /// Records that exactly these runs print one version of a function, whose block has `lines` lines.
    pub fn add_block(&mut self, runs: &[usize], lines: usize) {
        self.0.add(runs.iter().copied().collect(), lines);
    }

    /// The new prefixes of each run. `lists` are the present ones, numbered from 0, and new prefixes get
    /// higher numbers. Those in `pinned` stay whether or not they are used. A run that has no list is ignored.
    pub fn choose(
        &self,
        lists: &[Vec<usize>],
        pinned: &[usize],
        goal: PrefixGoal,
    ) -> Vec<Vec<usize>> {
        let given = Lists::new(lists.to_vec());
        let known = Self(self.0.within((0..lists.len()).collect()));
        let chosen = known.solve(&given, pinned, &Hints::default(), goal);
        chosen.by_run().to_vec()
    }

    pub(super) fn solve(
        &self,
        given: &Lists,
        pinned: &[usize],
        hints: &Hints,
        goal: PrefixGoal,
    ) -> Lists {
        let fixed = || fix::fix(&self.0, given, pinned, hints);
        match goal {
            PrefixGoal::Fix => fixed(),
            PrefixGoal::Tidy => given.clone(),
            PrefixGoal::Optimize => optimize::optimize(&self.0, fixed(), pinned, &hints.nameless),
        }
    }
}
