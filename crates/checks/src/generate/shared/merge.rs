//! Finds the prefixes under which runs agree, and chooses those that get a block.

pub(crate) mod by_position;
mod cover;
mod turns;

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::generate::generator::{Job, Merging, Reading, Unit, Written};
use crate::syntax::text::BlockWriter;

pub(crate) use cover::best_cover;
pub(crate) use turns::Turns;

impl Merging {
    /// Puts one run's prefixes in the order tried. `width` tells how many runs list a prefix.
    pub(crate) fn order<P>(self, prefixes: &mut [P], width: impl Fn(&P) -> usize) {
        if self == Self::WidestFirst {
            prefixes.sort_by_key(|prefix| Reverse(width(prefix)));
        }
    }
}

/// What a prefix has for a unit.
#[derive(Clone, Copy)]
enum Holding<'a> {
    Absent,
    Disagreement,
    Held(&'a Unit, &'a [u8]),
}

/// A block to write.
#[derive(Clone, Copy)]
pub(crate) struct Chosen<'a> {
    pub(crate) unit: &'a Unit,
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

    /// Notes that this block is written, and gives the writer for its checks.
    pub(crate) fn start_block<'w>(
        &self,
        leader: &'w str,
        written: &'w mut Written,
    ) -> BlockWriter<'w>
    where
        'a: 'w,
    {
        let prefix = self.prefix();
        written.add_block(&self.unit.name, prefix);
        BlockWriter {
            out: &mut written.text,
            leader,
            prefix,
        }
    }
}

struct Variants<'a> {
    by_prefix: Vec<Holding<'a>>,
    emitted_by: Vec<bool>,
}

/// What each prefix holds for each function.
pub(crate) struct Merged<'a> {
    readings: Vec<&'a Reading<'a>>,
    rule: Merging,
    avoids_double_blocks: bool,
    prefixes: IndexSet<&'a str, FxBuildHasher>,
    /// For each run, its prefixes in the order tried: their numbers, and their names.
    lists: Vec<(Vec<usize>, Vec<&'a str>)>,
    functions: IndexMap<&'a [u8], Variants<'a>, FxBuildHasher>,
}

impl<'a> Merged<'a> {
    pub(crate) fn new(
        job: &Job<'_>,
        rule: Merging,
        readings: impl IntoIterator<Item = &'a Reading<'a>>,
    ) -> Self {
        let readings: Vec<_> = readings.into_iter().collect();
        let mentions = || {
            readings
                .iter()
                .flat_map(|reading| reading.prefixes)
                .map(String::as_str)
        };
        let (prefixes, counts) = (mentions().collect::<IndexSet<_, _>>(), mentions().counts());
        let list = |reading: &&'a Reading<'a>| {
            let mut names: Vec<&str> = reading.prefixes.iter().map(String::as_str).collect();
            rule.order(&mut names, |name| counts[name]);
            (
                names
                    .iter()
                    .filter_map(|name| prefixes.get_index_of(name))
                    .collect(),
                names,
            )
        };
        let lists: Vec<(Vec<usize>, _)> = readings.iter().map(list).collect();

        let nearly_equal = |one, other| job.task.generator.nearly_equal(one, other);
        let mut functions = IndexMap::default();
        let mut was_used = vec![false; prefixes.len()];
        for (run, (reading, (list, _))) in readings.iter().zip(&lists).enumerate() {
            for new in &reading.units {
                let variants = functions.entry(&new.name[..]).or_insert_with(|| Variants {
                    by_prefix: vec![Holding::Absent; prefixes.len()],
                    emitted_by: vec![false; readings.len()],
                });
                variants.emitted_by[run] = true;
                for &prefix in list {
                    variants.by_prefix[prefix] = match variants.by_prefix[prefix] {
                        Holding::Absent if was_used[prefix] && rule == Merging::AsWritten => {
                            Holding::Disagreement
                        }
                        Holding::Absent => Holding::Held(new, &new.body),
                        held @ Holding::Held(old, body)
                            if body == new.body && old.heading == new.heading =>
                        {
                            held
                        }
                        Holding::Held(old, _) if nearly_equal(old, new) => {
                            Holding::Held(new, new.loose_body())
                        }
                        _ => Holding::Disagreement,
                    };
                }
            }
            list.iter().for_each(|&prefix| was_used[prefix] = true);
        }
        Self {
            readings,
            rule,
            avoids_double_blocks: job.rules.avoids_double_blocks,
            prefixes,
            lists,
            functions,
        }
    }

    /// The blocks of one function, in order.
    pub(crate) fn blocks(&self, name: &[u8]) -> Vec<Chosen<'_>> {
        let Some(variants) = self.functions.get(name) else {
            return Vec::new();
        };
        let mut picks = self.walk(variants);
        if self.avoids_double_blocks && !self.is_sound(variants, &picks) {
            picks = self.search(variants);
        }
        picks
            .into_iter()
            .filter_map(|(run, position)| self.chosen(variants, run, 0..position + 1))
            .collect()
    }

    /// Every function under every prefix, grouped by prefix. `None` stands for a disagreement.
    pub(crate) fn all_blocks(&self) -> Vec<Option<Chosen<'_>>> {
        let mut written = IndexSet::<_, FxBuildHasher>::default();
        let mut blocks = Vec::new();
        for (run, (list, _)) in self.lists.iter().enumerate() {
            for (position, &prefix) in list.iter().enumerate() {
                let first_run = self
                    .lists
                    .iter()
                    .position(|(list, _)| list.contains(&prefix))
                    .unwrap_or(run);
                for name in self.readings[first_run]
                    .units
                    .iter()
                    .map(|function| &function.name[..])
                    .unique()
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
            self.functions.keys().any(|&name| {
                list.iter()
                    .unique()
                    .filter(|prefix| holds(name, prefix))
                    .count()
                    > 1
            })
        };
        if self.avoids_double_blocks && self.lists.iter().any(is_doubled) {
            return self
                .functions
                .keys()
                .flat_map(|name| self.blocks(name))
                .map(Some)
                .collect();
        }
        blocks
    }

    fn chosen(
        &self,
        variants: &Variants<'a>,
        run: usize,
        scope: std::ops::Range<usize>,
    ) -> Option<Chosen<'_>> {
        let (list, names) = &self.lists[run];
        let Holding::Held(function, body) = variants.by_prefix[list[scope.end - 1]] else {
            return None;
        };
        Some(Chosen {
            unit: function,
            body,
            reading: self.readings[run],
            scope: &names[scope],
        })
    }

    /// The scripts' choice, as runs and positions in their lists: each run takes its first usable prefix.
    fn walk(&self, variants: &Variants<'_>) -> Vec<(usize, usize)> {
        let mut is_excluded = vec![false; self.prefixes.len()];
        for (list, _) in self
            .lists
            .iter()
            .filter(|_| self.rule == Merging::AsWritten)
        {
            if list
                .iter()
                .any(|&prefix| matches!(variants.by_prefix[prefix], Holding::Absent))
            {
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
                if let (Holding::Held(_, body), false) =
                    (variants.by_prefix[prefix], is_excluded[prefix])
                {
                    is_written[prefix] = true;
                    picks.push((run, position));
                    // Parity: where a filter has left only the label, the run's next prefix gets a
                    // block too.
                    if !body.is_empty() || self.rule != Merging::AsWritten {
                        break;
                    }
                }
            }
        }
        picks
    }

    /// Whether no run gets two blocks, or one for a function that it lacks.
    fn is_sound(&self, variants: &Variants<'_>, picks: &[(usize, usize)]) -> bool {
        let mut is_picked = vec![false; self.prefixes.len()];
        picks
            .iter()
            .for_each(|&(run, position)| is_picked[self.lists[run].0[position]] = true);
        self.lists
            .iter()
            .zip(&variants.emitted_by)
            .all(|((list, _), &emits)| {
                let mut picked = list.iter().filter(|&&prefix| is_picked[prefix]);
                picked
                    .next()
                    .is_none_or(|first| emits && picked.all(|other| other == first))
            })
    }

    /// The sound choice that covers the most runs, and of those the nearest to the order of the lists.
    fn search(&self, variants: &Variants<'_>) -> Vec<(usize, usize)> {
        let mut is_usable = Vec::from_iter(
            variants
                .by_prefix
                .iter()
                .map(|holding| matches!(holding, Holding::Held(..))),
        );
        for ((list, _), &emits) in self.lists.iter().zip(&variants.emitted_by) {
            list.iter().for_each(|&prefix| is_usable[prefix] &= emits);
        }
        let usable = |(list, _): &(Vec<usize>, _)| {
            list.iter()
                .copied()
                .filter(|&prefix| is_usable[prefix])
                .collect()
        };
        let position = |(run, prefix): (usize, usize)| {
            Some((run, self.lists[run].0.iter().position(|&it| it == prefix)?))
        };
        best_cover(&self.lists.iter().map(usable).collect_vec())
            .into_iter()
            .filter_map(position)
            .collect()
    }
}
