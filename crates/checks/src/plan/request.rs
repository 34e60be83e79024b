//! What the caller asks for, as opposed to what a test's header says.

use std::collections::BTreeMap;

use super::author::Author;
use crate::settings::options::Opt;
use crate::syntax::header::{self, Header};
use crate::{Declaration, Generator, Options, Release, Skip, Target};

/// How the generator is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Choice {
    /// By the header, or without one by the RUN lines.
    #[default]
    Automatic,
    /// This one. A test whose header names another is skipped.
    Only(Generator),
    /// This one, whatever the header says.
    Force(Generator),
}

/// What the caller asks for, as opposed to what a test's header says.
#[derive(Clone, Debug, Default, Hash)]
#[non_exhaustive]
pub struct Request {
    /// The generator.
    pub generator: Choice,
    /// Options, over which those in the header win.
    pub options: Options,
    /// Whether to skip tests that have no header.
    pub generated_only: bool,
    /// More assembly targets, which are tried before the built-in ones.
    pub targets: Vec<Target>,
    /// The release of LLVM whose scripts to follow.
    pub release: Release,
    /// The project's own generators, by the name of the script that their headers give.
    pub generators: BTreeMap<String, Declaration>,
    /// The only functions to regenerate, unless it is empty. The header does not record them.
    pub functions: Vec<String>,
}

impl Request {
    /// Tells from the first few kilobytes of a test whether it is to be skipped.
    ///
    /// # Errors
    ///
    /// Fails with the reason to skip it.
    pub fn admits(&self, head: &[u8]) -> Result<(), Skip> {
        match header::in_head(head) {
            _ if header::forbids_generating(head) => Err(Skip::Forbidden),
            None if self.generated_only => Err(Skip::HandWritten),
            Some(header)
                if self.author(&header).is_none()
                    && !matches!(self.generator, Choice::Force(_)) =>
            {
                Err(Skip::UnknownScript(header.script()))
            }
            _ => Ok(()),
        }
    }

    /// Every generator, the project's own first.
    pub(super) fn authors(&self) -> impl Iterator<Item = Author<'_>> {
        let declared = self
            .generators
            .iter()
            .map(|(script, declaration)| Author::Declared(script, declaration));
        declared.chain(
            Generator::ALL
                .iter()
                .map(|&generator| Author::BuiltIn(generator)),
        )
    }

    /// The generator that a header names.
    pub(super) fn author(&self, header: &Header<'_>) -> Option<Author<'_>> {
        self.authors().find(|author| author.is_named_by(header))
    }

    /// The only functions to regenerate, however they were asked for.
    pub fn named_functions(&self) -> Vec<String> {
        self.functions
            .iter()
            .chain(self.options.each(Opt::Function))
            .cloned()
            .collect()
    }
}
