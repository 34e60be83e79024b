//! Asks merging which blocks a choice of prefixes would lead to.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::generate::generator::Merging;
use crate::generate::shared::merge::best_cover;
use crate::prefixes::lists::Lists;
use crate::prefixes::runs::Runs;

#[derive(Clone)]
pub(super) struct Classes {
    /// For each class, the lines of one block for each of the functions that its runs agree on.
    pub(super) lines: IndexMap<Runs, usize>,
    merging: Merging,
}

impl std::fmt::Debug for Classes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lines.fmt(formatter)
    }
}

/// What would be written.
#[derive(Default)]
pub(super) struct Tiling {
    /// Each class with each prefix that checks it.
    pub(super) tiles: Vec<(Runs, usize)>,
    pub(super) lines: usize,
    /// For each class that is not covered, the runs that get no block.
    pub(super) holes: Vec<Runs>,
    /// Whether some run has to pass over a prefix that it could use, which LLVM's scripts never do.
    pub(super) has_detours: bool,
}

impl Tiling {
    /// Whether every run gets every block, also from the scripts.
    pub(super) fn is_sound(&self) -> bool {
        self.holes.is_empty() && !self.has_detours
    }

    pub(super) fn uses(&self, prefix: usize) -> bool {
        self.tiles.iter().any(|&(_, used)| used == prefix)
    }
}

impl Classes {
    pub(super) fn new(merging: Merging) -> Self {
        Self {
            lines: IndexMap::new(),
            merging,
        }
    }

    pub(super) fn add(&mut self, class: Runs, lines: usize) {
        if lines > 0 && !class.is_empty() {
            *self.lines.entry(class).or_default() += lines;
        }
    }

    /// These classes without the runs that are not among `runs`.
    pub(super) fn within(&self, runs: Runs) -> Self {
        let mut within = Self::new(self.merging);
        for (&class, &lines) in &self.lines {
            within.add(class & runs, lines);
        }
        within
    }

    /// About how many steps it takes to tile them all.
    pub(super) fn effort(&self, lists: &Lists) -> usize {
        let mentions = lists.by_run().iter().map(Vec::len).sum::<usize>();
        self.lines.len() * mentions
    }

    pub(super) fn tile(&self, lists: &Lists) -> Tiling {
        let mut tried = lists.by_run().to_vec();
        for list in &mut tried {
            self.merging
                .order(list, |&prefix| lists.runs_of(prefix).len());
        }
        let mut tiling = Tiling::default();
        for (&class, lines) in &self.lines {
            let usable = |run: usize| {
                let list = tried.get(run).into_iter().flatten().copied();
                list.filter(|&prefix| lists.runs_of(prefix).is_within(class))
                    .collect()
            };
            let usable: Vec<Vec<usize>> = class.iter().map(usable).collect();
            let tiles = best_cover(&usable)
                .into_iter()
                .map(|(_, prefix)| prefix)
                .collect_vec();

            let mut first_choices = usable.iter().filter_map(|list| list.first());
            tiling.has_detours |= first_choices.any(|prefix| !tiles.contains(prefix));
            let hole = class - tiles.iter().map(|&tile| lists.runs_of(tile)).collect();
            tiling.holes.extend((!hole.is_empty()).then_some(hole));
            tiling.lines += lines * tiles.len();
            tiling.tiles.extend(tiles.iter().map(|&tile| (class, tile)));
        }
        tiling
    }
}
