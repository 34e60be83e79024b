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
pub(crate) struct Past {
    /// For a class and a prefix, how many lines stay as they are if that prefix checks that class.
    pub(in crate::prefixes) kept: FxHashMap<(Runs, usize), usize>,
    /// The runs that list a block which fits another run better.
    pub(in crate::prefixes) misfits: Runs,
    /// The runs that list a prefix which no line of the test uses yet.
    pub(in crate::prefixes) unwritten: Runs,
    /// For a prefix, the runs that its name is false of.
    pub(in crate::prefixes) misnamed: FxHashMap<usize, Runs>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    /// These runs get a new prefix in place of an old one.
    Leave(usize, Runs),
    /// These runs get a further prefix.
    Share(Runs),
}

impl Change {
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
    has_gaps: bool,
    has_detours: bool,
    /// The lines of the diff, less those that it takes to delete every old block.
    diff: isize,
    prefixes: usize,
}

pub(super) fn fix(classes: &Classes, given: &Lists, pinned: &[usize], past: &Past) -> Lists {
    let unserved = classes.tile(given).gaps.into_iter().collect::<Runs>() | past.unwritten;
    let newcomers = unserved & past.misfits;
    let joined = given
        .prefixes()
        .filter(|(prefix, runs)| runs.overlaps(newcomers) && !pinned.contains(prefix))
        .sorted_by_key(|(_, runs)| runs.widest_first())
        .collect_vec();

    let mut start = given.clone();
    for (prefix, _) in &joined {
        let misnamed = past.misnamed.get(prefix).copied().unwrap_or_default();
        start = Change::Leave(*prefix, misnamed & newcomers).applied_to(&start);
    }

    let finish = |lists: &Lists| {
        let (mut lists, tiling) = fill_gaps(classes, lists);
        lists.retain(|prefix| prefix < given.next_number() || tiling.uses(prefix));
        (score(&lists, &tiling, given, past), lists)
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
fn changes(joined: &[(usize, Runs)], newcomers: Runs) -> Vec<Change> {
    let mut changes = Vec::new();
    for &(prefix, runs) in joined {
        changes.push(Change::Leave(prefix, runs & newcomers));
        changes.push(Change::Share(runs - newcomers));
    }
    for &(prefix, runs) in joined {
        let one_by_one = (runs & newcomers).iter().map(Runs::only);
        changes.extend(one_by_one.map(|run| Change::Leave(prefix, run)));
    }
    changes.into_iter().unique().collect()
}

fn score(lists: &Lists, tiling: &Tiling, given: &Lists, past: &Past) -> Score {
    let kept: usize = tiling.tiles.iter().filter_map(|it| past.kept.get(it)).sum();
    let pairs = lists.by_run().iter().zip(given.by_run());
    let edited_runs = pairs.filter(|(new, old)| new != old).count();
    Score {
        has_gaps: !tiling.gaps.is_empty(),
        has_detours: tiling.has_detours,
        // A line that is kept is neither deleted nor added, and one that is edited is both.
        diff: (tiling.lines + 2 * edited_runs) as isize - 2 * kept as isize,
        prefixes: lists.prefixes().count(),
    }
}

/// Appends as few prefixes as it can find that leave no gap.
fn fill_gaps(classes: &Classes, lists: &Lists) -> (Lists, Tiling) {
    let tiling = classes.tile(lists);
    if tiling.gaps.is_empty() {
        return (lists.clone(), tiling);
    }
    let gaps = tiling.gaps.into_iter().unique();
    let gaps = gaps.sorted_by_key(|gap| gap.len()).collect_vec();
    let with = |added: Vec<Runs>| {
        let mut lists = lists.clone();
        for runs in added.into_iter().sorted_by_key(|runs| runs.widest_first()) {
            lists.append(runs);
        }
        let tiling = classes.tile(&lists);
        (lists, tiling)
    };
    let (atoms, remainders) = (atoms(&gaps), remainders(&gaps));
    (remainders.len() < atoms.len())
        .then(|| with(remainders))
        .filter(|(_, tiling)| tiling.is_sound())
        .unwrap_or_else(|| with(atoms))
}

/// The sets of runs that are always in the same gaps, and so can always share a prefix.
fn atoms(gaps: &[Runs]) -> Vec<Runs> {
    let mut atoms = vec![gaps.iter().copied().collect::<Runs>()];
    for &gap in gaps {
        atoms = atoms.iter().flat_map(|&it| [it & gap, it - gap]).collect();
        atoms.retain(|atom| !atom.is_empty());
    }
    atoms
}

/// What each gap still lacks after the narrower ones. Where gaps are few and overlap, these are fewer
/// than the atoms.
fn remainders(gaps: &[Runs]) -> Vec<Runs> {
    let mut remainders: Vec<Runs> = Vec::new();
    for &gap in gaps {
        let mut lacking = gap;
        for &earlier in remainders.iter().rev() {
            if earlier.is_within(lacking) {
                lacking = lacking - earlier;
            }
        }
        remainders.extend((!lacking.is_empty()).then_some(lacking));
    }
    remainders
}
