//! What is to be done for a test, decided before any tool runs.

mod drafter;
mod kinds;
mod request;
mod tasks;
mod unusable;

pub use drafter::Drafter;
pub use request::{Choice, Request};

use crate::compare::conflict::Format;
use crate::compare::guard::Guard;
use crate::generate::draft::Generators;
use crate::generate::roles::Role;
use crate::generate::task::Task;
use crate::syntax::check_line::{CheckLine, Directive};
use crate::syntax::source;
use crate::syntax::test::Test;
use crate::{Draft, DroppedCheck, Error, Gap, Loss, Outputs, Run, Strategy};

/// However short a line is, it takes memory in each draft.
const MAX_LINES: usize = 2_000_000;

/// A test, with its generators and their options.
pub struct Plan<'a> {
    test: Test<'a>,
    /// There is at least one.
    tasks: Vec<Task>,
}

impl<'a> Plan<'a> {
    /// Reads a test whose file name has this `extension`, such as `ll`.
    ///
    /// # Errors
    ///
    /// Fails if the test is to be skipped, has bad options, or has no RUN line to generate from.
    pub fn new(
        extension: &'a str,
        text: &'a [u8],
        runs: &'a [Run],
        request: &'a Request,
    ) -> Result<Self, Error> {
        request.admits(text)?;
        if source::count_lines(text) > MAX_LINES {
            return Err(Error::TooManyLines(MAX_LINES));
        }
        if let Some(run) = runs.iter().find(|run| !run.lies_within(text)) {
            return Err(Error::Spans(run.line));
        }
        let test = Test::new(extension, text, runs);
        if text.contains(&b'\r') && !text.contains(&b'\n') {
            return Err(Error::CarriageReturns);
        }
        Ok(Self {
            tasks: tasks::assign(&test, request)?,
            test,
        })
    }

    /// Prepares to make drafts from `outputs`.
    ///
    /// # Errors
    ///
    /// Fails on a bad filter.
    pub fn drafter<'d>(&'d self, outputs: &'d dyn Outputs) -> Result<Drafter<'d>, Error> {
        let generators = Generators::new(&self.test, &self.tasks, outputs)?;
        Ok(Drafter {
            generators,
            guard: self.guard(),
        })
    }

    /// Makes a single draft.
    ///
    /// # Errors
    ///
    /// Fails if `outputs` does, or on a bad pattern or option in the test.
    pub fn draft(&self, outputs: &dyn Outputs, strategy: Strategy) -> Result<Draft, Error> {
        self.drafter(outputs)?.draft(strategy)
    }

    fn guard(&self) -> Guard<'_> {
        Guard {
            test: &self.test,
            tasks: &self.tasks,
        }
    }

    /// Makes sure that `draft` keeps every line of the user's, and checks whatever was checked.
    ///
    /// # Errors
    ///
    /// Fails with the first loss.
    pub fn check_for_loss(&self, draft: &Draft) -> Result<(), Loss> {
        self.guard().check_for_loss(draft)
    }

    /// The functions that go unchecked in `draft` because RUN lines disagree, each once.
    pub fn gaps(&self, draft: &Draft) -> Vec<Gap> {
        self.guard().gaps(draft)
    }

    /// The hand-written checks that [`Drafter::keep_hand_written`] did not keep in `draft`.
    pub fn dropped_checks(&self, draft: &Draft) -> Vec<DroppedCheck> {
        self.guard().dropped_checks(draft)
    }

    /// What a merge of conflicts needs to know, unless the test is a conversion.
    pub fn format(&self) -> Option<Format> {
        Format::new(&self.test, &self.tasks)
    }

    /// Whether regenerating `draft` is sure to give it again, as it differs from the test only in the
    /// bodies of blocks that its generators do not read.
    pub fn is_final(&self, draft: &Draft) -> bool {
        let is_body = |check: CheckLine<'_>| check.directive == Directive::Next;
        let frame = |text| {
            source::each_line(text)
                .map(|line| line.text)
                .filter(|line| !CheckLine::parse(line).is_some_and(is_body))
        };
        self.tasks.iter().all(|task| task.row.ignores_old_blocks)
            && frame(self.test.text).eq(frame(draft.text()))
    }

    /// The indices of the runs that have no check but the footer's, and so cannot fail.
    pub fn idle_runs(&self) -> Vec<usize> {
        crate::prefixes::idle_runs(&self.test)
    }

    /// The prefixes that the test has no check for.
    pub fn unused_prefixes(&self) -> Vec<&str> {
        self.test.unused_prefixes()
    }

    /// The program whose output the first generator checks, as the RUN lines call it.
    pub fn tool(&self) -> &str {
        let task = &self.tasks[0];
        let call = |tool| self.test.runs.iter().find_map(|run| run.stage(tool));
        let call = call(task.tool()).or_else(|| call(&task.usual_tool));
        call.map_or(&task.usual_tool, |call| &call.program)
    }

    /// The same, if `--tool` named no other.
    pub fn usual_tool(&self) -> &str {
        &self.tasks[0].usual_tool
    }

    /// The only functions that drafts regenerate, unless it is empty.
    pub fn functions(&self) -> &[String] {
        &self.tasks[0].functions
    }

    /// The words of `--clang-args`, which the caller adds to each Clang command.
    pub fn clang_args(&self) -> Vec<String> {
        self.tasks
            .iter()
            .flat_map(|task| task.options.clang_args())
            .collect()
    }

    /// Whether the test is getting generated checks for the first time.
    pub fn is_conversion(&self) -> bool {
        self.test.is_conversion()
    }

    /// Whether one of `prefixes` belongs to a run that checks may be generated from.
    pub fn manages_any(&self, prefixes: &[String]) -> bool {
        let is_taken = |run: usize| {
            self.tasks
                .iter()
                .any(|task| task.roles[run] != Role::Foreign)
        };
        let mut lists = self.test.prefixes.iter().enumerate();
        lists
            .any(|(run, list)| is_taken(run) && list.iter().any(|prefix| prefixes.contains(prefix)))
    }
}
