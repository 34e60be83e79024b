//! Picks a test's generators, and gives each its options and its RUN lines.

use super::author::Author;
use super::planner::Planner;
use super::request::{Choice, Request};
use super::{kinds, unusable};
use crate::generate::generator::{Property, Role, Task};
use crate::syntax::test::Test;
use crate::{Error, Run, Skip};

pub(super) fn assign(test: &Test<'_>, request: &Request) -> Result<Vec<Task>, Error> {
    let planner = Planner { test, request };
    let mut tasks = match request.generator {
        Choice::Automatic => planner.automatic()?,
        Choice::Only(generator) | Choice::Force(generator) => {
            vec![planner.chosen(Author::BuiltIn(generator))?]
        }
    };
    kinds::part_runs(test, &mut tasks);
    if tasks.iter().all(|task| !task.row.placement.has_labels()) && !tasks[0].functions.is_empty() {
        return Err(Error::NotByFunction);
    }
    Ok(tasks)
}

impl Planner<'_> {
    pub(super) fn named_by_headers(&self) -> Result<Vec<Task>, Error> {
        let task = |(index, header)| {
            Some(self.task(
                self.request.author(header)?,
                Some(index),
                &self.request.options,
            ))
        };
        self.test
            .headers
            .iter()
            .enumerate()
            .filter_map(task)
            .collect()
    }

    /// The tasks that the headers name, and those that the RUN lines call for.
    fn automatic(&self) -> Result<Vec<Task>, Error> {
        let Self { test, request } = self;
        let mut tasks = self.named_by_headers()?;
        kinds::add_missing(self, &mut tasks)?;
        kinds::add_fallbacks(self, &mut tasks)?;
        // Clang's generator goes by line numbers, so it must be given the test before others add to that.
        tasks.sort_by_key(Task::is_from_patterns);
        // Even a test with a header needs a RUN line.
        let Some(first) = tasks.first().filter(|_| unusable::has_run_line(test)) else {
            return Err(unusable::explain(test, request, None));
        };
        if is_for_any_target(test, first) {
            return Err(Skip::AnyTarget.into());
        }
        if test.is_conversion() {
            kinds::add_for_other_tools(self, &mut tasks)?;
        }
        Ok(tasks)
    }

    /// The task of a generator that the caller chose.
    fn chosen(&self, author: Author<'_>) -> Result<Task, Error> {
        let Self { test, request } = self;
        let is_forced = matches!(request.generator, Choice::Force(_));
        let own = test
            .headers
            .iter()
            .position(|header| author.is_named_by(header));
        let header = match (own, test.headers.first()) {
            (None, Some(_)) if is_forced => Some(0),
            (None, Some(other)) => return Err(Skip::OtherScript(other.script()).into()),
            (own, _) => own,
        };
        let task = self.task(author, header, &request.options)?;
        // Parity: a generated test with no RUN line for its generator is no error. Its header and
        // footer are still rewritten.
        if (header.is_none() || is_forced) && task.roles.iter().all(|&role| role == Role::Foreign) {
            return Err(unusable::explain(test, request, Some(&task)));
        }
        Ok(task)
    }
}

fn is_for_any_target(test: &Test<'_>, task: &Task) -> bool {
    let names_target = |run: &Run| {
        run.stages
            .iter()
            .any(|call| call.has(&["mtriple", "triple", "march"]))
    };
    test.is_conversion()
        && task.row.has(Property::MaySuitAnyTarget)
        && !test.runs.iter().all(names_target)
        && test.triple.is_none()
        && test.unused_prefixes().is_empty()
}
