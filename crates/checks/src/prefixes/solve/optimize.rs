//! Makes the checks short: a local search over families of prefixes, which every run lists widest first.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::classes::Classes;
use crate::prefixes::lists::Lists;
use crate::prefixes::runs::Runs;

/// How many check lines a new prefix must save.
const PRICE: usize = 10;
/// How many lines a prefix must save if it cuts across another, which is harder to name and to read.
const CROSSING_PRICE: usize = 100;
/// How many classes may get a prefix of their own. They do not depend on the present prefixes, so that
/// a second search finds nothing new.
const CANDIDATES: usize = 128;
/// How many steps all searches for one test may take. It is a count, so that every machine gets the
/// same result.
const BUDGET: usize = 200_000_000;

pub(super) fn optimize(
    classes: &Classes,
    mut lists: Lists,
    pinned: &[usize],
    nameless: &[Runs],
) -> Lists {
    let mut budget = BUDGET;
    // Each round saves lines or prefixes. Going on to the end makes a second call change nothing.
    while budget > 0 {
        let better = improve(classes, &lists, pinned, nameless, &mut budget);
        if better.by_run() == lists.by_run() {
            break;
        }
        lists = better;
    }
    lists
}

fn improve(
    classes: &Classes,
    lists: &Lists,
    pinned: &[usize],
    nameless: &[Runs],
    budget: &mut usize,
) -> Lists {
    let mut search = Optimizer::new(&classes.lines, lists, pinned, *budget);
    search.run(nameless);
    *budget = search.budget.saturating_sub(2 * classes.effort(lists));

    let mut found = lists.clone();
    let mut order = Vec::new();
    for member in &search.family {
        order.push(member.number.unwrap_or_else(|| found.append(member.runs)));
    }
    found.arrange(&order);

    let (now, then) = (classes.tile(lists), classes.tile(&found));
    let price = PRICE * (found.next_number() - lists.next_number());
    // The lists keep their order unless another one saves lines.
    let (mut lists, tiling) = if now.is_sound() && now.lines <= then.lines + price {
        (lists.clone(), now)
    } else if then.is_sound() {
        (found, then)
    } else {
        return lists.clone();
    };
    lists.retain(|prefix| pinned.contains(&prefix) || tiling.uses(prefix));
    lists
}

#[derive(Clone, Copy)]
struct SharedPrefix {
    runs: Runs,
    /// `None` for a new prefix.
    number: Option<usize>,
    is_pinned: bool,
}

struct Optimizer<'a> {
    /// The lines of each class.
    classes: &'a IndexMap<Runs, usize>,
    family: Vec<SharedPrefix>,
    /// How many blocks each class takes.
    blocks: Vec<usize>,
    budget: usize,
}

impl<'a> Optimizer<'a> {
    fn new(
        classes: &'a IndexMap<Runs, usize>,
        lists: &Lists,
        pinned: &[usize],
        budget: usize,
    ) -> Self {
        let member = |(prefix, runs)| SharedPrefix {
            runs,
            number: Some(prefix),
            is_pinned: pinned.contains(&prefix),
        };
        let mut family = lists.prefixes().map(member).collect_vec();
        family.sort_by_key(|member| (member.runs.widest_first(), !member.is_pinned));
        let mut search = Self {
            classes,
            family,
            blocks: Vec::new(),
            budget,
        };
        // A class that has its own prefix is always tiled, and only wider classes can suffer by it.
        for &class in classes.keys().sorted_by_key(|class| class.len()) {
            if search.count_blocks(class).is_none() {
                search.add(class);
            }
        }
        for &class in classes.keys() {
            let count = search.count_blocks(class);
            search.blocks.push(count.unwrap_or(1));
        }
        search
    }

    /// No prefix is added for the `nameless` sets.
    fn run(&mut self, nameless: &[Runs]) {
        let possible_saving = |(class, lines): (&Runs, &usize)| lines * (class.len() - 1);
        let candidates = (self.classes.iter().enumerate())
            .sorted_by_key(|&(_, class)| Reverse(possible_saving(class)))
            .take(CANDIDATES)
            .map(|(index, (&class, &lines))| (index, class, lines));
        let mut candidates = candidates.collect_vec();

        let mut is_improving = true;
        while is_improving {
            is_improving = false;
            candidates.sort_by_key(|&(index, _, lines)| Reverse(lines * (self.blocks[index] - 1)));
            for &(index, class, _) in &candidates {
                if self.blocks[index] > 1 && !nameless.contains(&class) {
                    is_improving |= self.try_adding(class);
                }
            }
            for index in (0..self.family.len()).rev() {
                self.try_removing(index);
            }
        }
    }

    fn try_adding(&mut self, runs: Runs) -> bool {
        let crosses = self.family.iter().any(|member| member.runs.crosses(runs));
        let price = if crosses { CROSSING_PRICE } else { PRICE };
        let index = self.add(runs);
        let pays = self.accept(runs, -(price as isize) - 1);
        if !pays {
            self.family.remove(index);
        }
        pays
    }

    fn try_removing(&mut self, index: usize) {
        let member = self.family.remove(index);
        let refund = if member.number.is_none() { PRICE } else { 0 };
        if member.is_pinned || !self.accept(member.runs, refund as isize) {
            self.family.insert(index, member);
        }
    }

    fn add(&mut self, runs: Runs) -> usize {
        let ahead = self.family.iter();
        let index = ahead
            .take_while(|member| {
                member.runs == runs || member.runs.widest_first() < runs.widest_first()
            })
            .count();
        let member = SharedPrefix {
            runs,
            number: None,
            is_pinned: false,
        };
        self.family.insert(index, member);
        index
    }

    /// The search keeps to families in which the widest prefixes within a class tile it. `None` if they
    /// overlap or leave a run out.
    fn count_blocks(&mut self, class: Runs) -> Option<usize> {
        self.budget = self.budget.saturating_sub(self.family.len());
        let (mut left, mut count) = (class, 0);
        for member in &self.family {
            if member.runs.is_within(left) {
                (left, count) = (left - member.runs, count + 1);
            } else if member.runs.is_within(class) && member.runs.overlaps(left) {
                return None;
            }
        }
        left.is_empty().then_some(count)
    }

    /// After a change to the prefix for `runs`: keeps the new counts if the lines grow by at most `limit`.
    fn accept(&mut self, runs: Runs, limit: isize) -> bool {
        self.budget = self.budget.saturating_sub(self.classes.len());
        if self.budget == 0 {
            return false;
        }
        let (mut counts, mut growth) = (Vec::new(), 0);
        for (index, (&class, &lines)) in self.classes.iter().enumerate() {
            if runs.is_within(class) {
                let Some(count) = self.count_blocks(class) else {
                    return false;
                };
                growth += lines as isize * (count as isize - self.blocks[index] as isize);
                counts.push((index, count));
            }
        }
        if growth > limit {
            return false;
        }
        for (index, count) in counts {
            self.blocks[index] = count;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::*;
    use crate::generate::generator::Merging;

    /// 32 runs with a prefix each, which agree on 100 functions at random.
    fn tangle() -> (Classes, Lists) {
        let mut classes = Classes::new(Merging::AsWritten);
        for function in 0..100_u64 {
            let version =
                |&run: &usize| rustc_hash::FxBuildHasher.hash_one(format!("{function} {run}")) % 3;
            for runs in (0..32).into_group_map_by(version).into_iter().sorted() {
                classes.add(runs.1.into_iter().collect(), 40);
            }
        }
        (classes, Lists::new((0..32).map(|run| vec![run]).collect()))
    }

    #[test]
    fn a_tangle_settles_within_the_budget() {
        let (classes, lists) = tangle();
        let better = optimize(&classes, lists.clone(), &[], &[]);
        let tiling = classes.tile(&better);
        assert!(tiling.is_sound() && tiling.lines < classes.tile(&lists).lines);
        assert!(better.prefixes().count() <= 32 + CANDIDATES);
        assert_eq!(
            optimize(&classes, better.clone(), &[], &[]).by_run(),
            better.by_run()
        );
    }

    #[test]
    fn a_search_that_runs_out_of_steps_keeps_what_it_has() {
        let (classes, lists) = tangle();
        let lines_after = |mut budget| {
            let tiling = classes.tile(&improve(&classes, &lists, &[], &[], &mut budget));
            assert!(tiling.is_sound());
            tiling.lines
        };
        assert!(lines_after(BUDGET) < lines_after(30_000));
        assert!(lines_after(30_000) < lines_after(0));
    }
}
