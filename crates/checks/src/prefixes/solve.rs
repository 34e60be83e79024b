//! Chooses sets of runs to give prefixes to. It knows nothing of tests, names or generators.
//!
//! A prefix is the set of runs that list it. It can check a function if all those runs agree on it, and
//! each run uses the first of its prefixes that can. So every set of runs that agree on a function must
//! be tiled by prefixes, and each tile costs one block.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::generate::merge::best_cover;

/// How many check lines a new prefix must save.
const PRICE: usize = 10;
/// The same for one that cuts across another, which is harder to name and to read.
const CROSSING_PRICE: usize = 100;
/// How many candidates are weighed in each pass.
const CANDIDATES: usize = 128;

/// A set of runs, one bit for each.
type Runs = u128;

/// What to choose prefixes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrefixGoal {
    /// Add as few as give every run a block for every function.
    Fix,
    /// Also make the checks short, and remove unused prefixes.
    Optimize,
}

/// Which runs agree on which functions.
#[derive(Clone, Debug, Default)]
pub struct Agreement {
    /// Each set of runs that agree, and the lines of one block for all the functions that they agree on.
    classes: IndexMap<Runs, usize>,
}

/// For each run, the numbers of its prefixes in the order tried.
type Lists = Vec<Vec<usize>>;

impl Agreement {
    /// The most runs that prefixes can be chosen for. Any further ones are ignored.
    pub const MAX_RUNS: usize = Runs::BITS as usize;

    /// Records that exactly these runs print one version of a function, whose block has `lines` lines.
    pub fn add_block(&mut self, runs: &[usize], lines: usize) {
        if lines > 0 && !runs.is_empty() {
            *self
                .classes
                .entry(set_of(runs.iter().copied()))
                .or_default() += lines;
        }
    }

    /// The new prefixes of each run. `lists` are the present ones, numbered from 0, and new prefixes get
    /// higher numbers. Those in `pinned` stay whether or not they are used.
    pub fn choose(
        &self,
        lists: &[Vec<usize>],
        pinned: &[usize],
        goal: PrefixGoal,
    ) -> Vec<Vec<usize>> {
        let mut next_number = lists.iter().flatten().max().map_or(0, |last| last + 1);
        let mut lists = self.fix(lists, &mut next_number);
        // Each round saves lines or prefixes. Going on to the end makes a second call change nothing.
        while goal == PrefixGoal::Optimize
            && let Some(better) = Some(self.optimize(&lists, pinned, &mut next_number))
                .filter(|better| *better != lists)
        {
            lists = better;
        }
        lists
    }

    fn fix(&self, lists: &[Vec<usize>], next_number: &mut usize) -> Lists {
        let sets = sets(lists);
        let gaps = self
            .classes
            .keys()
            .map(|&class| class & !union(tile(class, lists, &sets).0.iter().map(|&it| sets[it])));
        let gaps: Vec<Runs> = gaps
            .filter(|&gap| gap != 0)
            .unique()
            .sorted_by_key(|gap| gap.count_ones())
            .collect();

        // Runs that are always in the same gaps can always share a prefix.
        let split = |parts: Vec<Runs>, gap: &Runs| {
            parts
                .iter()
                .flat_map(|it| [it & gap, it & !gap])
                .filter(|&it| it != 0)
                .collect()
        };
        let atoms = gaps
            .iter()
            .fold(vec![union(gaps.iter().copied())], split)
            .into_iter()
            .filter(|&it| it != 0)
            .collect();
        // Where the gaps are few and overlap, it takes fewer to add what each still lacks.
        let mut remainders: Vec<Runs> = Vec::new();
        for &gap in &gaps {
            let lacking = remainders.iter().rev().fold(gap, |rest, &set| {
                if is_subset(set, rest) {
                    rest & !set
                } else {
                    rest
                }
            });
            remainders.extend((lacking != 0).then_some(lacking));
        }

        let append = |added: &Vec<Runs>| {
            let added = added
                .iter()
                .sorted_by_key(|&&set| (Reverse(set.count_ones()), set.trailing_zeros()))
                .zip(*next_number..);
            let added = added.collect_vec();
            let extend = |(run, list): (usize, &Vec<usize>)| {
                list.iter()
                    .copied()
                    .chain(
                        added
                            .iter()
                            .filter(|(set, _)| contains(**set, run))
                            .map(|&(_, number)| number),
                    )
                    .collect()
            };
            lists.iter().enumerate().map(extend).collect::<Lists>()
        };
        let is_better =
            remainders.len() < Vec::len(&atoms) && self.cost(&append(&remainders)).is_some();
        let added = if is_better { remainders } else { atoms };
        let lists = append(&added);
        *next_number += added.len();
        lists
    }

    /// The lines of all blocks and the prefixes used, if the first usable prefixes tile every class.
    fn cost(&self, lists: &[Vec<usize>]) -> Option<(usize, Vec<usize>)> {
        let sets = sets(lists);
        let (mut lines, mut used) = (0, Vec::new());
        for (&class, weight) in &self.classes {
            let (tiles, is_as_written) = tile(class, lists, &sets);
            (is_as_written && union(tiles.iter().map(|&prefix| sets[prefix])) == class)
                .then_some(())?;
            lines += weight * tiles.len();
            used.extend(tiles);
        }
        Some((lines, used.into_iter().unique().collect()))
    }

    fn optimize(&self, lists: &[Vec<usize>], pinned: &[usize], next_number: &mut usize) -> Lists {
        let sets = sets(lists);
        let by_rank = (0..sets.len())
            .filter(|&prefix| sets[prefix] != 0)
            .sorted_by_key(|prefix| !pinned.contains(prefix));
        let mut search = Search {
            classes: &self.classes,
            family: Vec::new(),
            blocks: Vec::new(),
        };
        for prefix in by_rank {
            search.insert(Member {
                runs: sets[prefix],
                number: Some(prefix),
                is_pinned: pinned.contains(&prefix),
            });
        }
        search.run();

        let added = search
            .family
            .iter()
            .filter(|member| member.number.is_none())
            .count();
        let mut fresh = *next_number..;
        let numbered = search
            .family
            .iter()
            .filter_map(|it| Some((it.runs, it.number.or_else(|| fresh.next())?)))
            .collect_vec();
        let list = |run| {
            numbered
                .iter()
                .filter(|(runs, _)| contains(*runs, run))
                .map(|&(_, number)| number)
                .collect()
        };
        let searched: Lists = (0..lists.len()).map(list).collect();

        // The lists keep their order unless another one saves lines.
        let (lists, used) = match (self.cost(lists), self.cost(&searched)) {
            (Some((now, used)), Some((then, _))) if now <= then + added * PRICE => {
                (lists.to_vec(), used)
            }
            (_, Some((_, used))) => {
                *next_number += added;
                (
                    searched
                        .into_iter()
                        .zip(lists)
                        .map(|(new, old)| if new.is_empty() { old.clone() } else { new })
                        .collect(),
                    used,
                )
            }
            (_, None) => return lists.to_vec(),
        };
        let prune = |list: Vec<usize>| {
            let kept = list
                .iter()
                .copied()
                .filter(|prefix| used.contains(prefix) || pinned.contains(prefix))
                .collect_vec();
            if kept.is_empty() { list } else { kept }
        };
        lists.into_iter().map(prune).collect()
    }
}

#[derive(Clone, Copy)]
struct Member {
    runs: Runs,
    /// `None` for a new prefix.
    number: Option<usize>,
    is_pinned: bool,
}

/// A local search over families of prefixes, which every run lists widest first.
struct Search<'a> {
    classes: &'a IndexMap<Runs, usize>,
    family: Vec<Member>,
    /// How many blocks each class takes.
    blocks: Vec<usize>,
}

impl Search<'_> {
    fn insert(&mut self, member: Member) -> usize {
        let rank = |member: &Member| {
            (
                Reverse(member.runs.count_ones()),
                member.runs.trailing_zeros(),
                member.runs,
            )
        };
        let index = self
            .family
            .partition_point(|other| rank(other) <= rank(&member));
        self.family.insert(index, member);
        index
    }

    fn add(&mut self, runs: Runs) -> usize {
        self.insert(Member {
            runs,
            number: None,
            is_pinned: false,
        })
    }

    /// `None` if some run of the class would get no block, or two.
    fn count_blocks(&self, class: Runs) -> Option<usize> {
        let (mut left, mut count) = (class, 0);
        for member in self
            .family
            .iter()
            .filter(|member| is_subset(member.runs, class))
        {
            if member.runs & left != 0 {
                is_subset(member.runs, left).then_some(())?;
                (left, count) = (left & !member.runs, count + 1);
            }
        }
        (left == 0).then_some(count)
    }

    /// After a change to the prefix for `runs`: keeps the new counts if the lines grow by at most `limit`.
    fn accept(&mut self, runs: Runs, limit: isize) -> bool {
        let affected = self
            .classes
            .keys()
            .enumerate()
            .filter(|&(_, &class)| is_subset(runs, class));
        let Some(counts) = affected
            .map(|(index, &class)| Some((index, self.count_blocks(class)?)))
            .collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        let growth = |&(index, count): &(usize, usize)| {
            self.classes[index] as isize * (count as isize - self.blocks[index] as isize)
        };
        let is_accepted = counts.iter().map(growth).sum::<isize>() <= limit;
        counts
            .into_iter()
            .filter(|_| is_accepted)
            .for_each(|(index, count)| self.blocks[index] = count);
        is_accepted
    }

    fn run(&mut self) {
        // A class that has its own prefix is always tiled, and only wider classes can suffer by it.
        for &class in self
            .classes
            .keys()
            .sorted_by_key(|class| class.count_ones())
        {
            if self.count_blocks(class).is_none() {
                self.add(class);
            }
        }
        self.blocks = self
            .classes
            .keys()
            .map(|&class| self.count_blocks(class).unwrap_or(1))
            .collect();

        let mut is_improving = true;
        while std::mem::take(&mut is_improving) {
            let waste = |&index: &usize| self.classes[index] * (self.blocks[index] - 1);
            let wasteful = (0..self.blocks.len())
                .filter(|index| waste(index) > 0)
                .sorted_by_key(|index| Reverse(waste(index)));
            for &class in wasteful
                .take(CANDIDATES)
                .filter_map(|index| Some(self.classes.get_index(index)?.0))
            {
                let crosses = |it: &Member| {
                    it.runs & class != 0 && !is_subset(it.runs, class) && !is_subset(class, it.runs)
                };
                let price = if self.family.iter().any(crosses) {
                    CROSSING_PRICE
                } else {
                    PRICE
                };
                let index = self.add(class);
                if self.accept(class, -(price as isize) - 1) {
                    is_improving = true;
                } else {
                    self.family.remove(index);
                }
            }
            for index in (0..self.family.len()).rev() {
                let member = self.family.remove(index);
                if member.is_pinned
                    || !self.accept(
                        member.runs,
                        if member.number.is_none() {
                            PRICE as isize
                        } else {
                            0
                        },
                    )
                {
                    self.family.insert(index, member);
                }
            }
        }
    }
}

/// The prefixes that check a class, and whether each run simply takes its first usable one.
fn tile(class: Runs, lists: &[Vec<usize>], sets: &[Runs]) -> (Vec<usize>, bool) {
    let is_usable = |prefix: usize| is_subset(sets[prefix], class);
    let first_usable = members(class).filter_map(|run| {
        lists
            .get(run)?
            .iter()
            .copied()
            .find(|&prefix| is_usable(prefix))
    });
    let tiles = first_usable.sorted_unstable().dedup().collect_vec();
    if tiles.iter().map(|&it| sets[it].count_ones()).sum::<u32>()
        == union(tiles.iter().map(|&it| sets[it])).count_ones()
    {
        return (tiles, true);
    }
    let runs_of = (0..sets.len())
        .map(|prefix| {
            members(sets[prefix])
                .filter(|_| is_usable(prefix))
                .collect_vec()
        })
        .collect_vec();
    let options = lists
        .iter()
        .map(|list| list.iter().map(|&prefix| &runs_of[prefix][..]).collect())
        .collect_vec();
    (
        best_cover(&options)
            .into_iter()
            .map(|(run, position)| lists[run][position])
            .collect(),
        false,
    )
}

/// The runs of each prefix.
fn sets(lists: &[Vec<usize>]) -> Vec<Runs> {
    let mut sets = vec![0; lists.iter().flatten().max().map_or(0, |last| last + 1)];
    for (run, list) in lists.iter().enumerate() {
        list.iter()
            .for_each(|&prefix| sets[prefix] |= set_of([run]));
    }
    sets
}

fn set_of(runs: impl IntoIterator<Item = usize>) -> Runs {
    union(
        runs.into_iter()
            .filter(|&run| run < Agreement::MAX_RUNS)
            .map(|run| 1 << run),
    )
}

fn members(set: Runs) -> impl Iterator<Item = usize> {
    (0..Agreement::MAX_RUNS).filter(move |&run| contains(set, run))
}

fn contains(set: Runs, run: usize) -> bool {
    set & set_of([run]) != 0
}

fn is_subset(part: Runs, whole: Runs) -> bool {
    part & !whole == 0
}

fn union(sets: impl Iterator<Item = Runs>) -> Runs {
    sets.fold(0, |all, set| all | set)
}
