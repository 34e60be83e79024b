//! What a new text would take away from a test.

use std::fmt;

use itertools::Itertools;
use recheck_base::scan::to_string;
use serde::{Deserialize, Serialize};

use crate::syntax::source::Line;

/// What a new text would take away.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// A line of code or a comment, by its number.
    #[error("line {0} would be deleted")]
    Line(usize),
    /// A hand-written check that can neither go nor stay.
    #[error("{1}")]
    Check(Quote, Obstacle),
    /// One RUN line's checks for one function.
    #[error("{0}")]
    Function(Unchecked),
    /// Every check of the RUN line with this number.
    #[error("RUN line {0} would lose all its checks, as no function in its output can be checked")]
    Run(usize),
    /// Everything but the labels.
    #[error("nothing in the output passes the filter {0}, so only labels would be checked")]
    Filter(String),
    /// The conversion itself.
    #[error("only a header would be written, as the output has no function to check")]
    NothingToCheck,
}

impl Loss {
    /// The line of the test that it concerns.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Line(line)
            | Self::Run(line)
            | Self::Function(Unchecked { line, .. })
            | Self::Check(Quote { line, .. }, _) => Some(*line),
            Self::Filter(_) | Self::NothingToCheck => None,
        }
    }
}

/// Why a hand-written check can neither go nor stay.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// It fails on the tool's output.
    #[error("this hand-written check fails")]
    Fails,
    /// It fails for some RUN lines only.
    #[error("this hand-written check passes for RUN line {passes}, and fails for RUN line {fails}")]
    Disagreement {
        /// The number of a RUN line for which it passes.
        passes: usize,
        /// The number of a RUN line for which it fails.
        fails: usize,
    },
    /// It must stay, and uses this variable.
    #[error("this check uses `[[{0}]]`, which is defined by a check that would be replaced")]
    NeedsVariable(String),
    /// It would be replaced, and uses this variable.
    #[error(
        "this check would be replaced by one that does not use `[[{0}]]`, whose definition stays"
    )]
    UsesKeptVariable(String),
    /// It must stay, and is a `-NEXT` or the like to the check on this line.
    #[error(
        "this check must follow the one on line {0}, and cannot once the new checks are written"
    )]
    NeedsNeighbour(usize),
    /// It is a `-NOT`, and would have to be repeated this often.
    #[error(
        "this check guards {0} stretches of output between generated checks, and would need a copy in each"
    )]
    TooManyCopies(usize),
    /// It is a `-NOT` that guards the end of the output, and the footer lists this prefix.
    #[error(
        "this check guards the rest of the output, which the footer's check for the unused prefix `{0}` would cut short"
    )]
    EndsAtFooter(String),
    /// It must stay, and does not match the same output from any place.
    #[error("this check covers output that the generated ones do not, and has no place among them")]
    NoPlace,
    /// There is no FileCheck, or its report could not be read.
    #[error("FileCheck did not tell what this check matches, so it cannot be replaced")]
    Unknown,
}

impl Obstacle {
    pub(crate) fn is_failure_or_unknown(&self) -> bool {
        matches!(
            self,
            Self::Fails | Self::Disagreement { .. } | Self::Unknown
        )
    }
}

/// A line of the old text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quote {
    /// Its number, from 1.
    pub line: usize,
    /// Its text, trimmed.
    pub text: String,
}

impl Quote {
    pub(crate) fn new(line: &Line<'_>) -> Self {
        Self {
            line: line.number,
            text: to_string(line.text.trim_ascii()),
        }
    }
}

/// A function that a RUN line emits, but has no checks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unchecked {
    /// The function.
    pub function: String,
    /// The number of the RUN line.
    pub line: usize,
    /// Why it has none.
    pub reason: NoBlock,
}

/// Why a function gets no block of checks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoBlock {
    /// The RUN line shares each of its prefixes, and disagrees on the function with these others.
    Disagreement(Vec<usize>),
    /// The compiler made the function up, and the generator could append a block for it.
    MadeUp,
    /// The generator finds no place for it in the test.
    NoPlace,
}

impl Unchecked {
    /// Whether a new prefix would give the function checks.
    pub fn is_disagreement(&self) -> bool {
        matches!(self.reason, NoBlock::Disagreement(_))
    }
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            function,
            line,
            reason,
        } = self;
        let NoBlock::Disagreement(others) = reason else {
            return write!(f, "RUN line {line} gets no checks for `{function}`");
        };
        match others.iter().chain([line]).sorted().dedup().collect_vec()[..] {
            [ref others @ .., last] if !others.is_empty() => write!(
                f,
                "RUN lines {} and {last} disagree on `{function}`, and no prefix tells them apart",
                others.iter().join(", ")
            ),
            _ => write!(
                f,
                "RUN line {line} disagrees on `{function}` with the lines that share its prefixes"
            ),
        }
    }
}
