//! Gives every run a block for every function, and keeps the diff small.
//!
//! Adding prefixes always works, but moves old blocks to new names. So a run that was just added may
//! instead leave a prefix to the runs that its blocks were written for.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::classes::{Classes, Tiling};
use crate::prefixes::lists::Lists;
use crate::prefixes::runs::Runs;

/// How many steps may go into weighing changes.
const BUDGET: usize = 20_000_000;

/// What the test's present checks say about its runs.
#[derive(Debug, Default)]
pub(crate) struct Hints {
    /// For a class and a prefix, how many lines stay as they are if that prefix checks that class.
    pub(in crate::prefixes) kept: FxHashMap<(Runs, usize), usize>,
    /// The runs that list a block which fits another run better.
    pub(in crate::prefixes) misfits: Runs,
    /// The runs that list a prefix which no line of the test uses yet.
    pub(in crate::prefixes) unwritten: Runs,
    /// For a prefix, the runs that its name is false of.
    pub(in crate::prefixes) misnamed: FxHashMap<usize, Runs>,
    /// The sets of runs for which there is no good name.
    pub(in crate::prefixes) nameless: Vec<Runs>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Repair {
    /// These runs get a new prefix in place of an old one.
    Leave(usize, Runs),
    /// These runs get a further prefix.
    Share(Runs),
}

impl Repair {
    fn applied_to(self, lists: &Lists) -> Lists {
        let mut lists = lists.clone();
        match self {
            Self::Leave(prefix, runs) => {
                let runs = runs & lists.runs_of(prefix);
                if runs != lists.runs_of(prefix) {
                    lists.remove(prefix, runs);
                    lists.insert(runs);
                }
            }
            Self::Share(runs) => lists.insert(runs),
        }
        lists
    }
}

/// Less is better, and the fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    has_holes: bool,
    has_detours: bool,
    /// The lines of the diff, less those that it takes to delete every old block.
    diff: isize,
    prefixes: usize,
}

pub(super) fn fix(classes: &Classes, given: &Lists, pinned: &[usize], hints: &Hints) -> Lists {
    let unserved = classes.tile(given).holes.into_iter().collect::<Runs>() | hints.unwritten;
    let newcomers = unserved & hints.misfits;
    let joined = given
        .prefixes()
        .filter(|(prefix, runs)| runs.overlaps(newcomers) && !pinned.contains(prefix))
        .sorted_by_key(|(_, runs)| runs.widest_first())
        .collect_vec();

    let mut start = given.clone();
    for (prefix, _) in &joined {
        let misnamed = hints.misnamed.get(prefix).copied().unwrap_or_default();
        start = Repair::Leave(*prefix, misnamed & newcomers).applied_to(&start);
    }

    let finish = |lists: &Lists| {
        let (mut lists, tiling) = fill_holes(classes, lists);
        lists.retain(|prefix| prefix < given.next_number() || tiling.uses(prefix));
        (score(&lists, &tiling, given, hints), lists)
    };
    let (mut best_score, mut best) = finish(&start);
    let changes = changes(&joined, newcomers);
    // One change may pay only once a later one is made, so each is tried twice.
    let trials = (2 * changes.len()).min(BUDGET / classes.effort(&best).max(1));
    for change in changes.iter().cycle().take(trials) {
        let changed = change.applied_to(&start);
        let (score, finished) = finish(&changed);
        if score < best_score {
            (start, best_score, best) = (changed, score, finished);
        }
    }
    best
}

/// The changes worth trying, for the prefixes that `newcomers` have `joined`.
fn changes(joined: &[(usize, Runs)], newcomers: Runs) -> Vec<Repair> {
    let mut changes = Vec::new();
    for &(prefix, runs) in joined {
        changes.push(Repair::Leave(prefix, runs & newcomers));
        changes.push(Repair::Share(runs - newcomers));
    }
    for &(prefix, runs) in joined {
        let one_by_one = (runs & newcomers).iter().map(Runs::only);
        changes.extend(one_by_one.map(|run| Repair::Leave(prefix, run)));
    }
    changes.into_iter().unique().collect()
}

fn score(lists: &Lists, tiling: &Tiling, given: &Lists, hints: &Hints) -> Score {
    let kept: usize = tiling
        .tiles
        .iter()
        .filter_map(|tile| hints.kept.get(tile))
        .sum();
    let pairs = lists.by_run().iter().zip(given.by_run());
    let edited_runs = pairs.filter(|(new, old)| new != old).count();
    Score {
        has_holes: !tiling.holes.is_empty(),
        has_detours: tiling.has_detours,
        // A line that is kept is neither deleted nor added, and one that is edited is both.
        diff: (tiling.lines + 2 * edited_runs) as isize - 2 * kept as isize,
        prefixes: lists.prefixes().count(),
    }
}

/// Appends as few prefixes as it can find that leave no hole.
fn fill_holes(classes: &Classes, lists: &Lists) -> (Lists, Tiling) {
    let tiling = classes.tile(lists);
    if tiling.holes.is_empty() {
        return (lists.clone(), tiling);
    }
    let holes = tiling.holes.into_iter().unique();
    let holes = holes.sorted_by_key(|hole| hole.len()).collect_vec();
    let with = |added: Vec<Runs>| {
        let mut lists = lists.clone();
        for runs in added.into_iter().sorted_by_key(|runs| runs.widest_first()) {
            lists.append(runs);
        }
        let tiling = classes.tile(&lists);
        (lists, tiling)
    };
    let (atoms, remainders) = (atoms(&holes), remainders(&holes));
    (remainders.len() < atoms.len())
        .then(|| with(remainders))
        .filter(|(_, tiling)| tiling.is_sound())
        .unwrap_or_else(|| with(atoms))
}

/// The sets of runs that are always in the same holes, and so can always share a prefix.
fn atoms(holes: &[Runs]) -> Vec<Runs> {
    let mut atoms = vec![holes.iter().copied().collect::<Runs>()];
    for &hole in holes {
        atoms = atoms
            .iter()
            .flat_map(|&atom| [atom & hole, atom - hole])
            .collect();
        atoms.retain(|atom| !atom.is_empty());
    }
    atoms
}

/// What each hole still lacks after the narrower ones. Where holes are few and overlap, these are fewer
/// than the atoms.
fn remainders(holes: &[Runs]) -> Vec<Runs> {
    let mut remainders: Vec<Runs> = Vec::new();
    for &hole in holes {
        let mut lacking = hole;
        for &earlier in remainders.iter().rev() {
            if earlier.is_within(lacking) {
                lacking = lacking - earlier;
            }
        }
        remainders.extend((!lacking.is_empty()).then_some(lacking));
    }
    remainders
}
