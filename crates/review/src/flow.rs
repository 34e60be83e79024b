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
use rustc_hash::FxHashMap;

use crate::line::Line;
use crate::multiset::surplus;
use crate::renaming::mix;
use crate::words::Language;
pub(crate) use effect::Effect;
use effect::{Cell, Control, Register};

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

impl Flow {
    pub(crate) fn between(lines: [&[&Line<'_>]; 2], language: &Language) -> Self {
        match language {
            Language::Assembly(idiom) if idiom.operands.is_none() => return Self::UnknownTarget,
            Language::Assembly(_) | Language::Mir(_) => {}
            _ => return Self::NotCompared,
        }
        let [old, new] = lines.map(|lines| Numbering::of(lines, language));
        let unmatched = surplus([&old.facts, &new.facts], |fact| fact.number);
        let mut at = unmatched
            .each_ref()
            .map(|facts| facts.first().map(|fact| fact.line));
        if at == [None, None] {
            at = [old.first_mislaid(&new), new.first_mislaid(&old)];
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
    unread: FxHashMap<Cell, usize>,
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
    fn of(lines: &[&Line<'_>], language: &Language) -> Self {
        let mut numbering = Self::default();
        let mut jumps_to: FxHashMap<u64, Vec<Values>> = FxHashMap::default();
        let mut is_reached = true;
        for (index, line) in lines.iter().enumerate() {
            let effect = line.effect(language);
            if effect.control == Control::Label {
                let mut paths = effect
                    .label
                    .and_then(|label| jumps_to.remove(&label))
                    .unwrap_or_default();
                if is_reached || paths.is_empty() {
                    paths.push(std::mem::take(&mut numbering.values));
                }
                (numbering.values, is_reached) = (Values::merge(paths), true);
                numbering.unread.clear();
                continue;
            }
            if effect.control == Control::Call
                || effect.control == Control::Jump && effect.label.is_none()
            {
                let exit = Exit {
                    values: numbering.values.clone(),
                    unread: std::mem::take(&mut numbering.unread),
                };
                numbering.exits.entry(line.shape).or_default().push(exit);
            }
            numbering.execute(index, effect);
            if let Some(label) = effect.label {
                jumps_to
                    .entry(label)
                    .or_default()
                    .push(numbering.values.clone());
            }
            is_reached &= effect.control != Control::Jump;
        }
        numbering
    }

    /// All operations of a line read before any writes, as AMDGPU's `a :: b` does.
    fn execute(&mut self, line: usize, effect: &Effect) {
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
        self.unread
            .extend(written.iter().map(|(cell, _)| (*cell, line)));
        self.values.0.extend(written);
    }

    fn read(&mut self, line: usize, register: &Register) -> u64 {
        register.cells().fold(register.width, |number, cell| {
            self.unread.remove(&cell);
            self.uses.extend(
                self.values
                    .0
                    .get(&cell)
                    .and_then(|value| Some((line, value.source?))),
            );
            mix(number, self.values.number(cell))
        })
    }

    /// The first line whose result is left for a call or a return, where `other` has another value.
    fn first_mislaid(&self, other: &Self) -> Option<usize> {
        let pairs = self.exits.iter().flat_map(|(shape, exits)| {
            exits
                .iter()
                .zip(other.exits.get(shape).into_iter().flatten())
        });
        let mislaid = pairs.flat_map(|(exit, other)| {
            exit.unread
                .iter()
                .filter(|(cell, _)| exit.values.number(**cell) != other.values.number(**cell))
        });
        mislaid.map(|(_, line)| *line).min()
    }

    fn count_causes(&self, unmatched: &[Fact]) -> usize {
        let is_unmatched = |line: &usize| {
            unmatched
                .binary_search_by_key(line, |fact| fact.line)
                .is_ok()
        };
        let consequences = self
            .uses
            .iter()
            .filter(|(user, source)| is_unmatched(user) && is_unmatched(source));
        unmatched
            .len()
            .saturating_sub(consequences.map(|(user, _)| user).dedup().count())
            .max(1)
    }
}
