//! One text of a test, ready to generate checks from.

use itertools::Itertools;
use rayon::prelude::*;
use recheck_checks::{Checker, Drafter, Plan, Shared, TRACE_ARGS, ToolError};
use recheck_run::TestFile;

use super::assignment::Assignment;
use super::commands::Commands;
use crate::error::Fault;
use crate::revision::Revision;

pub(super) struct Source<'a> {
    pub(super) assignment: Assignment<'a>,
    pub(super) revision: &'a Revision,
    pub(super) plan: Plan<'a>,
    pub(super) commands: Commands<'a>,
}

impl<'a> Source<'a> {
    pub(super) fn new(assignment: Assignment<'a>, revision: &'a Revision) -> Result<Self, Fault> {
        let plan = revision.plan(assignment.request)?;
        let commands = Commands::new(&assignment.bench, &plan, revision, assignment.original);
        Ok(Self {
            assignment,
            revision,
            plan,
            commands,
        })
    }

    pub(super) fn text(&self) -> &'a [u8] {
        self.revision.file.text()
    }

    pub(super) fn drafter(&self) -> Result<Drafter<'_>, Fault> {
        Ok(self.plan.drafter(&self.commands)?)
    }

    /// The functions in which checks fail, or `None` if checks outside functions do too.
    pub(super) fn failing_functions(&self) -> Result<Option<Vec<String>>, Fault> {
        Ok(self.drafter()?.failing_functions(self)?)
    }

    fn trace(&self, questions: &[(usize, Vec<u8>)]) -> Result<Vec<Shared>, Fault> {
        let outputs = self
            .commands
            .capture(&questions.iter().map(|(run, _)| *run).collect_vec())?;
        let ask = |((run, checks), output): (&(usize, Vec<u8>), Shared)| {
            let checks = TestFile::new(
                self.revision.file.path().into(),
                checks.clone().into(),
                None,
            );
            Ok(self
                .commands
                .ask_checker(*run, &checks, output, TRACE_ARGS)?
                .stderr)
        };
        questions
            .par_iter()
            .zip(outputs)
            .with_max_len(1)
            .map(ask)
            .collect()
    }
}

impl Checker for Source<'_> {
    fn explain(
        &self,
        test: &[u8],
        questions: &[(usize, Vec<u8>)],
    ) -> Result<Vec<Shared>, ToolError> {
        let answers = if test == self.text() {
            self.trace(questions)
        } else {
            // Checks move the lines that diagnostics and debug information cite.
            Source::new(self.assignment, &self.assignment.revision(test))?.trace(questions)
        };
        match answers {
            Err(fault) if fault.kind.is_lack_of_checker() => Ok(Vec::new()),
            answers => Ok(answers?),
        }
    }
}
