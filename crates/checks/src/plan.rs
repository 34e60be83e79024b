//! The entry point: picks a test's generators, and then finds its best draft.

mod author;
mod best_draft;
mod failing;
mod kinds;
pub mod listings;
mod planner;
mod request;
mod roles;
mod tasks;
mod unread;
mod unusable;

pub use best_draft::{Demands, Regenerated, Tools};
pub use request::{Choice, Request};

use crate::conflict::Format;
use crate::filecheck::NoChecker;
use crate::generate::draft::Generators;
use crate::generate::generator::{Role, Task, mark_generated};
use crate::guard::{Guard, Leniency};
use crate::syntax::check_line::Directive;
use crate::syntax::source;
use crate::syntax::test::Test;
use crate::{Checker, Draft, Error, Loss, Outputs, PrefixGoal, Run, Strategy, prefixes};

/// However short a line is, it takes memory in each draft.
const MAX_LINES: usize = 2_000_000;

/// A test, with its generators and their options.
pub struct Plan<'a> {
    test: Test<'a>,
    request: &'a Request,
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
        let mut test = Test::new(extension, text, runs);
        if text.contains(&b'\r') && !text.contains(&b'\n') {
            return Err(Error::CarriageReturns);
        }
        let tasks = tasks::assign(&test, request)?;
        mark_generated(&mut test, &tasks);
        Ok(Self {
            test,
            request,
            tasks,
        })
    }

    /// A test as a plan would read it. If no built-in generator takes it, all but its `-NOT`s count as generated.
    #[doc(hidden)]
    pub fn read_test(extension: &'a str, text: &'a [u8], runs: &'a [Run]) -> Test<'a> {
        let mut test = Test::new(extension, text, runs);
        match tasks::assign(&test, &Request::default()) {
            Ok(tasks) => mark_generated(&mut test, &tasks),
            Err(_) => test
                .checks
                .all
                .iter_mut()
                .for_each(|check| check.is_generated = check.directive != Directive::Not),
        }
        test
    }

    /// What it was made for.
    pub fn request(&self) -> &'a Request {
        self.request
    }

    fn generators<'g>(&'g self, outputs: &'g dyn Outputs) -> Result<Generators<'g>, Error> {
        Generators::new(&self.test, &self.tasks, outputs)
    }

    pub(crate) fn guard<'g>(
        &'g self,
        outputs: &'g dyn Outputs,
        checker: &'g dyn Checker,
        leniency: Leniency,
    ) -> Guard<'g> {
        Guard {
            old: &self.test,
            tasks: &self.tasks,
            outputs,
            checker,
            leniency,
        }
    }

    /// Generates new checks, in place of whichever old ones are in their way.
    ///
    /// This is for callers without FileCheck. Others call [`Self::regenerate`].
    ///
    /// # Errors
    ///
    /// Fails if `outputs` does, or on a bad pattern or option in the test.
    pub fn draft(&self, outputs: &dyn Outputs, strategy: Strategy) -> Result<Draft, Error> {
        self.generators(outputs)?.draft(&strategy.rules())
    }

    /// Makes sure that `draft` has every line of the user's and every hand-written check, and that it
    /// checks each function that was checked.
    ///
    /// # Errors
    ///
    /// Fails with the first loss.
    pub fn check_for_loss(&self, draft: &Draft) -> Result<(), Loss> {
        let outputs = Vec::<&[u8]>::new();
        let guard = self.guard(&outputs, &NoChecker, Leniency::default());
        guard
            .plain_loss(draft)
            .or_else(|| guard.dropped_check(draft))
            .map_or(Ok(()), Err)
    }

    /// The test with other prefixes in its RUN lines, or `None` if they are already as `goal` wants them.
    /// Its checks are then to be regenerated.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does, or if a RUN line's prefixes cannot be edited.
    pub fn choose_prefixes(
        &self,
        outputs: &dyn Outputs,
        goal: PrefixGoal,
    ) -> Result<Option<Vec<u8>>, Error> {
        prefixes::rewrite(
            &self.generators(outputs)?,
            &Strategy::Repaired.rules(),
            goal,
        )
    }

    /// The regenerated test without the prefixes that have become idle since it was planned as `original`,
    /// or `None` if it has none.
    pub fn tidy_prefixes(&self, original: &Plan<'_>) -> Option<Vec<u8>> {
        prefixes::tidy(&self.test, &original.test)
    }

    /// The regenerated test with the names of prefixes that `original` had, where RUN lines that had one
    /// still share a prefix. It is `None` if there is no such name.
    pub fn restore_prefix_names(&self, original: &Plan<'_>) -> Option<Vec<u8>> {
        prefixes::restore_names(&self.test, &original.test)
    }

    /// What a merge of conflicts needs to know, unless the test is a conversion.
    pub fn format(&self) -> Option<Format> {
        Format::new(&self.test, &self.tasks)
    }

    /// The indices of the runs that have no check but the footer's, and so cannot fail.
    pub fn idle_runs(&self) -> Vec<usize> {
        self.test.idle_runs()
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

    /// The program whose output the first generator checks, unless `--tool` names another.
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
