//! Follows values through two listings that differ only in their registers or their order.
//!
//! Each instruction gets a number from its opcode and from the numbers of the values that it reads.
//! So these two listings get the same numbers, and would not if either `sub` had its sources swapped:
//!
//! ```text
//! add a2, a0, a1      add t0, a1, a0
//! sub a0, a2, a3      sub a0, t0, a3
//! ```
//!
//! This is a detector, and no proof. It does not follow flags, memory other than spill slots, or back edges.

mod effect;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

use crate::line::Line;
use crate::multiset::surplus;
use crate::renaming::mix;
use crate::words::Language;

use effect::{Cell, Control, Effect, Register};

/// What became of the data flow in a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// The change is not one of registers or order, in assembly or MIR.
    NotCompared,
    /// Too little is known of the target to look.
    UnknownTarget,
    /// No difference was found, which does not make the change safe.
    NoneFound,
    /// An instruction reads another value, or works on another width.
    #[non_exhaustive]
    Differs {
        /// The first such instruction on each side, by its index among the lines of the change.
        at: [Option<usize>; 2],
        /// How many such instructions do not just pass on the difference of another.
        causes: usize,
    },
}

/// The effect of each line of one lexicon that has been looked at, by the line's id.
#[derive(Default)]
pub(crate) struct Effects(FxHashMap<usize, Effect>);

impl Flow {
    pub(crate) fn between(
        lines: [&[&Line<'_>]; 2],
        language: &Language,
        known: &mut Effects,
    ) -> Self {
        match language {
            Language::Assembly(idiom) if idiom.operands.is_none() => return Self::UnknownTarget,
            Language::Assembly(_) | Language::Mir(_) => {}
            _ => return Self::NotCompared,
        }
        for line in lines.into_iter().flatten() {
            known
                .0
                .entry(line.id)
                .or_insert_with(|| Effect::of(line, language));
        }
        let [old, new] = lines.map(|lines| Numbering::of(lines, known));
        let unmatched = surplus([&old.facts, &new.facts], |fact| fact.number);
        let mut at = unmatched
            .each_ref()
            .map(|facts| facts.first().map(|fact| fact.line));
        if at == [None, None] {
            // A result that nothing reads may go anywhere, unless the old code returns it.
            let mislaid = [
                old.mislaid(&new).filter(|(is_passed, _)| *is_passed).min(),
                new.mislaid(&old).min(),
            ];
            if let [Some((_, old)), Some((_, new))] = mislaid {
                at = [Some(old), Some(new)];
            }
        }
        match at {
            [None, None] => Self::NoneFound,
            _ => Self::Differs {
                at,
                causes: new.count_causes(&unmatched[1]),
            },
        }
    }

    /// Whether a difference was found.
    pub fn differs(self) -> bool {
        matches!(self, Self::Differs { .. })
    }
}

/// The number of an instruction.
#[derive(Clone, Copy)]
struct Fact {
    number: u64,
    line: usize,
}

/// What each register holds. One that is missing holds what it did at the function's entry.
#[derive(Clone, Default)]
struct Values(FxHashMap<Cell, Value>);

#[derive(Clone, Copy)]
struct Value {
    number: u64,
    /// The line that computed it.
    source: Option<usize>,
}

/// A call or a return, which reads registers that it does not name.
struct Exit {
    /// Where a return may pass its result. A call has none, as it may read any register.
    returned: Vec<Cell>,
    values: Values,
    /// What was written since the last label and not read, with the line that wrote it.
    unread: FxHashMap<Cell, usize>,
}

#[derive(Default)]
struct Numbering {
    facts: Vec<Fact>,
    /// Pairs of a line and another whose result it reads.
    uses: Vec<(usize, usize)>,
    /// The exits of each shape, in order.
    exits: FxHashMap<u64, Vec<Exit>>,
    values: Values,
    /// What was written since the last label or exit, with the line that wrote it.
    written: FxHashMap<Cell, usize>,
    /// The lines of which a result was read. That counts for all, as a load may fill more registers than are needed.
    read: FxHashSet<usize>,
}

impl Values {
    fn number(&self, cell: Cell) -> u64 {
        self.0.get(&cell).map_or(cell, |value| value.number)
    }

    /// The values where these paths meet, whichever their order.
    fn merge(mut paths: Vec<Self>) -> Self {
        if paths.len() <= 1 {
            return paths.pop().unwrap_or_default();
        }
        let merged = |&cell: &Cell| {
            let numbers = paths
                .iter()
                .map(|path| path.number(cell))
                .sorted_unstable()
                .dedup();
            (
                cell,
                Value {
                    number: numbers.reduce(mix).unwrap_or(cell),
                    source: None,
                },
            )
        };
        Self(
            paths
                .iter()
                .flat_map(|path| path.0.keys())
                .unique()
                .map(merged)
                .collect(),
        )
    }
}

impl Numbering {
    /// Visits the basic blocks in the order of the listing, but each only once something jumps to it.
    fn of(lines: &[&Line<'_>], known: &Effects) -> Self {
        let effects = lines.iter().map(|line| &known.0[&line.id]).collect_vec();
        let starts = effects
            .iter()
            .positions(|effect| effect.control == Control::Label)
            .collect_vec();
        let start_of: FxHashMap<_, _> = starts
            .iter()
            .map(|&start| (effects[start].label, start))
            .collect();
        let mut waiting: BTreeSet<usize> = starts.into_iter().chain([0]).collect();
        // The values with which each waiting block is entered.
        let mut entries: BTreeMap<usize, Vec<Values>> = BTreeMap::new();

        let mut numbering = Self::default();
        while let Some((start, paths)) = entries
            .pop_first()
            .or_else(|| Some((*waiting.first()?, Vec::new())))
        {
            waiting.remove(&start);
            numbering.values = Values::merge(paths);
            numbering.written.clear();
            let mut is_reached = true;
            for (index, effect) in effects.iter().enumerate().skip(start) {
                let ends_block = effect.control == Control::Label && index > start;
                if !ends_block {
                    numbering.execute(index, lines[index].shape, effect);
                }
                let next = start_of
                    .get(&effect.label)
                    .filter(|next| waiting.contains(next) && (is_reached || !ends_block));
                if let Some(&next) = next {
                    entries
                        .entry(next)
                        .or_default()
                        .push(numbering.values.clone());
                }
                is_reached &= effect.control != Control::Jump;
                if ends_block {
                    break;
                }
            }
        }
        numbering
    }

    /// All operations of a line read before any writes, as AMDGPU's `a :: b` does.
    fn execute(&mut self, line: usize, shape: u64, effect: &Effect) {
        let mut written = Vec::new();
        for operation in &effect.operations {
            let mut sources = operation
                .sources
                .iter()
                .map(|source| self.read(line, source))
                .collect_vec();
            if operation.is_commutative {
                sources.sort_unstable();
            }
            let cells = operation.results.iter().flat_map(Register::cells);
            if operation.is_copy {
                let copied = operation.sources.iter().flat_map(Register::cells);
                let value = |cell| Value {
                    number: self.values.number(cell),
                    source: self.values.0.get(&cell).and_then(|value| value.source),
                };
                written.extend(cells.zip(copied.map(value)));
                self.facts.push(Fact {
                    number: operation.shape,
                    line,
                });
            } else {
                let number = sources.into_iter().fold(operation.shape, mix);
                let value = |position| Value {
                    number: mix(number, position),
                    source: Some(line),
                };
                written.extend(cells.zip((0..).map(value)));
                self.facts.push(Fact { number, line });
            }
        }
        if effect.control == Control::Call
            || effect.control == Control::Jump && effect.label.is_none()
        {
            let earlier = self.written.drain();
            let exit = Exit {
                returned: effect.returned.iter().flat_map(Register::cells).collect(),
                values: self.values.clone(),
                unread: earlier
                    .filter(|(_, line)| !self.read.contains(line))
                    .collect(),
            };
            self.exits.entry(shape).or_default().push(exit);
        }
        self.read.remove(&line);
        self.written
            .extend(written.iter().map(|(cell, _)| (*cell, line)));
        self.values.0.extend(written);
    }

    fn read(&mut self, line: usize, register: &Register) -> u64 {
        register.cells().fold(register.width, |number, cell| {
            self.read.extend(self.written.get(&cell));
            self.uses.extend(
                self.values
                    .0
                    .get(&cell)
                    .and_then(|value| Some((line, value.source?))),
            );
            mix(number, self.values.number(cell))
        })
    }

    /// The lines whose result is unread at an exit where `other` has another value in that register, each
    /// with whether the exit may pass that register on.
    fn mislaid(&self, other: &Self) -> impl Iterator<Item = (bool, usize)> {
        let pairs = self.exits.iter().flat_map(|(shape, exits)| {
            exits
                .iter()
                .zip(other.exits.get(shape).into_iter().flatten())
        });
        pairs.flat_map(|(exit, other)| {
            let unread = exit
                .unread
                .iter()
                .filter(|(cell, _)| exit.values.number(**cell) != other.values.number(**cell));
            unread.map(|(cell, line)| {
                (
                    exit.returned.is_empty() || exit.returned.contains(cell),
                    *line,
                )
            })
        })
    }

    fn count_causes(&self, unmatched: &[Fact]) -> usize {
        let lines: FxHashSet<usize> = unmatched.iter().map(|fact| fact.line).collect();
        let consequences = self
            .uses
            .iter()
            .filter(|(user, source)| lines.contains(user) && lines.contains(source));
        unmatched
            .len()
            .saturating_sub(consequences.map(|(user, _)| user).dedup().count())
            .max(1)
    }
}
