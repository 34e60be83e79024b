//! A shell's `if`, as suites that run under bash write it: `if [ 1 -lt 2 ]; then opt …; fi`.

use super::{SyntaxError, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ShellKeyword {
    If,
    Then,
    Elif,
    Else,
    Fi,
}

impl ShellKeyword {
    /// The keyword that `word` is at the start of a command.
    pub(super) fn of(word: &Word) -> Result<Option<Self>, SyntaxError> {
        Ok(Some(match word.literal().unwrap_or_default() {
            b"if" => Self::If,
            b"then" => Self::Then,
            b"elif" => Self::Elif,
            b"else" => Self::Else,
            b"fi" => Self::Fi,
            b"for" | b"while" | b"until" | b"case" => {
                return Err(SyntaxError::Unsupported(word.to_string()));
            }
            _ => return Ok(None),
        }))
    }
}

/// The state of one `if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    /// The commands of a condition, or of the branch that it chose, are running.
    Running,
    /// No condition has held yet.
    Waiting,
    /// Nothing more of it runs.
    Done,
}

/// The `if`s that a step stands in, from the outermost.
#[derive(Default)]
pub(crate) struct Branches(Vec<Branch>);

impl Branches {
    /// Passes a keyword. `has_succeeded` is about the command before it.
    pub(crate) fn pass(&mut self, keyword: ShellKeyword, has_succeeded: bool) {
        let is_running = self.is_running();
        match (keyword, self.0.last_mut()) {
            (ShellKeyword::If, _) => self.0.push(if is_running {
                Branch::Running
            } else {
                Branch::Done
            }),
            (ShellKeyword::Fi, _) => drop(self.0.pop()),
            (ShellKeyword::Then, Some(branch @ Branch::Running)) if !has_succeeded => {
                *branch = Branch::Waiting
            }
            (ShellKeyword::Elif | ShellKeyword::Else, Some(branch)) => {
                *branch = if *branch == Branch::Waiting {
                    Branch::Running
                } else {
                    Branch::Done
                };
            }
            _ => {}
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.0
            .last()
            .is_none_or(|branch| *branch == Branch::Running)
    }

    /// Whether the innermost `if` has found no condition to hold yet.
    pub(crate) fn is_waiting(&self) -> bool {
        self.0.last() == Some(&Branch::Waiting)
    }

    pub(super) fn is_within_if(&self) -> bool {
        !self.0.is_empty()
    }
}
