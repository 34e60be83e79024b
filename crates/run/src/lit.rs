//! lit's syntax: directives, substitutions, conditions and its small shell.

mod branches;
mod condition;
mod directive;
mod pattern;
mod script;
mod shell;
mod step;
mod substitute;
mod word;

pub(crate) use branches::{Branches, ShellKeyword};
pub use condition::Feature;
pub use directive::RunLine;
pub use script::Script;
pub(crate) use step::Joint;
pub use step::{Expect, Restriction, Sink, Stage, Step, Streams};
pub use substitute::Substitutions;
pub use word::{PathForm, Segment, Word};

/// Why a RUN line cannot be understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxError {
    /// Something opened and never closed.
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    /// Something absent where the syntax needs it.
    #[error("{0} is missing")]
    Missing(&'static str),
    /// Shell syntax whose effect is not modelled.
    #[error("`{0}` is not supported in a RUN line")]
    Unsupported(String),
    /// A substitution that nothing defines.
    #[error("the substitution `{0}` is not defined")]
    UnknownSubstitution(String),
    /// A pattern among lit's substitutions that only Python can read.
    #[error("the pattern `{0}` in lit's configuration is not supported")]
    Pattern(String),
    /// Substitutions that go on past `recursiveExpansionLimit`.
    #[error("its substitutions do not come to an end")]
    Endless,
    /// A call of FileCheck whose input cannot be had.
    #[error("FileCheck does not end a pipeline of its own")]
    HiddenChecker,
    /// A condition that does not parse.
    #[error("`{0}` is not a valid condition")]
    Condition(String),
    /// A command past the limit on its length or nesting.
    #[error("the command is longer than 1 MiB, or nested more than 64 deep")]
    TooLarge,
}

const MAX_COMMAND_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 64;

/// Tells whether a lit feature is available.
pub(crate) type HasFeature<'a> = &'a dyn Fn(condition::Feature<'_>) -> bool;
