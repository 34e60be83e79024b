//! How far two versions of a function's checks are apart.

use serde::Serialize;

use crate::line::Line;
use crate::multiset::surplus;
use crate::renaming::{self, by_data_flow, by_spelling};
use crate::words::{Class, Language, Word};

/// The first of these that fits a change.
///
/// The kinds describe text. A change of registers or of order can be a miscompile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// There were no checks.
    Added,
    /// There are no checks any more.
    Removed,
    /// The lines are equal after a one-to-one renaming of FileCheck variables, IR values, virtual
    /// registers and local labels.
    Names,
    /// They are equal, line by line, but for physical registers and such names.
    Registers,
    /// They are the same in that sense, in another order.
    Order,
    /// They have the same opcodes, as often each.
    Operands,
    /// They differ in their opcodes.
    Instructions,
}

impl Kind {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Names => "names",
            Self::Registers => "registers",
            Self::Order => "order",
            Self::Operands => "operands",
            Self::Instructions => "instructions",
        }
    }

    /// Whether there are both old and new lines, so that their figures can be compared.
    pub fn has_both_sides(self) -> bool {
        !matches!(self, Self::Added | Self::Removed)
    }

    /// `unmatched` are the lines of each side whose shape the other lacks. Lines that differ only in the
    /// width of their spaces have no kind.
    pub(crate) fn of(
        lines: [&[&Line<'_>]; 2],
        unmatched: [&[&Line<'_>]; 2],
        language: &Language,
    ) -> Option<Self> {
        if unmatched.iter().any(|lines| !lines.is_empty()) {
            let others = surplus(unmatched, |line| line.opcode.as_deref());
            let has_other_opcodes = others.iter().flatten().any(|line| line.opcode.is_some());
            return Some(if has_other_opcodes {
                Self::Instructions
            } else {
                Self::Operands
            });
        }
        let is_in_place = lines[0]
            .iter()
            .zip(lines[1])
            .all(|(old, new)| old.shape == new.shape);
        if is_in_place && renaming::holds(lines, language) {
            return Self::of_renamed(lines);
        }
        let holds = |[old, new]: [Vec<&Line<'_>>; 2]| renaming::holds([&old, &new], language);
        // Where nothing seems to have moved, only the names themselves can show that something has.
        let is_reordered =
            holds(lines.map(by_spelling)) || !is_in_place && holds(lines.map(by_data_flow));
        Some(if is_reordered {
            Self::Order
        } else {
            Self::Operands
        })
    }

    fn of_renamed([old, new]: [&[&Line<'_>]; 2]) -> Option<Self> {
        let words = old
            .iter()
            .zip(new)
            .flat_map(|(old, new)| old.words.iter().zip(&new.words));
        let kind = |(old, new): (&Word<'_>, &Word<'_>)| match (
            old.class,
            old.defines_variable(),
            new.defines_variable(),
        ) {
            _ if old.text == new.text => None,
            (Class::Register, ..) => Some(Self::Registers),
            // A definition matches any value, and a use only one.
            (_, Some(did), Some(does)) if did != does => Some(Self::Operands),
            _ => Some(Self::Names),
        };
        words.filter_map(kind).max()
    }
}
