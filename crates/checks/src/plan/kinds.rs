//! Tells from the RUN lines which generators a test needs, and which of them gets each run.

use itertools::Itertools;

use super::author::Author;
use super::planner::Planner;
use crate::generate::generator::{Property, Role, Task};
use crate::settings::options::Opt;
use crate::syntax::test::Test;
use crate::{Error, Generator, Options, Run, ToolCall};

/// Adds a generator to a test that has none, and one for each other kind of run that has no checks.
pub(super) fn add_missing(planner: &Planner<'_>, tasks: &mut Vec<Task>) -> Result<(), Error> {
    let (test, runs) = (planner.test, || 0..planner.test.runs.len());
    let is_taken = |tasks: &[Task], run: usize| {
        // The script of a header has always had the runs that it takes, whatever they print.
        let takes = |task: &Task| task.header.is_some() && task.roles[run] != Role::Foreign;
        tasks
            .iter()
            .any(|task| takes(task) || handles(test, task, run))
    };
    if !tasks.is_empty() && runs().all(|run| is_taken(tasks, run)) {
        return Ok(());
    }

    let unused = test.unused_prefixes();
    for mut candidate in candidates(planner)? {
        let (taken, mut open): (Vec<_>, Vec<_>) = runs().partition(|&run| is_taken(tasks, run));
        if let Some(first) = tasks.first() {
            let others = runs().filter(|run| taken.contains(run) || !suits(test, &candidate, *run));
            let in_use = test.prefixes_of(&others.collect_vec());
            let is_new = |prefix: &String| unused.contains(&&**prefix) && !in_use.contains(prefix);
            open.retain(|&run| {
                test.prefixes[run].iter().all(is_new) && !may_go_unchecked(&test.runs[run])
            });
            // With another marker, its checks would not be comments.
            if candidate.marker != first.marker {
                continue;
            }
        }
        if open.into_iter().any(|run| suits(test, &candidate, run)) {
            for run in taken {
                candidate.roles[run] = Role::Foreign;
            }
            tasks.push(candidate);
        }
    }
    Ok(())
}

/// Adds the built-in generator for runs that one made from patterns has too, and may not recognise.
/// A project may declare one for `clang -emit-cir`, and still have tests of `clang -emit-llvm`.
pub(super) fn add_fallbacks(planner: &Planner<'_>, tasks: &mut Vec<Task>) -> Result<(), Error> {
    let test = planner.test;
    if !tasks.iter().any(Task::is_from_patterns) {
        return Ok(());
    }
    let unused = test.unused_prefixes();
    let is_open = |tasks: &[Task], run: usize| {
        let mut takers = tasks
            .iter()
            .filter(|task| task.roles[run] != Role::Foreign)
            .peekable();
        let is_new = test.is_conversion()
            || test.prefixes[run]
                .iter()
                .all(|prefix| unused.contains(&&**prefix));
        is_new && takers.peek().is_some() && takers.all(Task::is_from_patterns)
    };
    for mut candidate in candidates(planner)?
        .into_iter()
        .filter(|task| !task.is_declared)
    {
        let is_taken = (0..test.runs.len())
            .map(|run| is_open(tasks, run) && suits(test, &candidate, run))
            .collect_vec();
        for run in is_taken.iter().positions(|is_taken| !is_taken) {
            candidate.roles[run] = Role::Foreign;
        }
        if is_taken.contains(&true) && candidate.marker == tasks[0].marker {
            tasks.push(candidate);
        }
    }
    Ok(())
}

/// Adds each generator that may find its kind of output in the runs of another.
pub(super) fn add_for_other_tools(
    planner: &Planner<'_>,
    tasks: &mut Vec<Task>,
) -> Result<(), Error> {
    for &generator in Generator::ALL {
        let is_present = tasks.iter().any(|task| task.row.name == generator.name());
        let mut runs = planner.test.runs.iter();
        if !is_present
            && let Some(tool) = runs.find_map(|run| generator.behaviour().other_tool_in(run))
        {
            let options = planner
                .request
                .options
                .then(&Options::with(Opt::Tool, tool));
            tasks.push(planner.task(Author::BuiltIn(generator), None, &options)?);
        }
    }
    Ok(())
}

/// A task for each generator that the test has no header for, in the order in which they get its runs.
pub(super) fn candidates(planner: &Planner<'_>) -> Result<Vec<Task>, Error> {
    let Planner { test, request } = planner;
    let is_absent =
        |author: &Author<'_>| !test.headers.iter().any(|header| author.is_named_by(header));
    // LLVM's scripts read only the first header, so that goes to one of LLVM's tools.
    let has_other_tool = |author: &Author<'_>| {
        Generator::ALL
            .iter()
            .all(|generator| generator.tool() != author.tool())
    };
    let authors = request
        .authors()
        .filter(|author| author.takes_new_tests() && is_absent(author))
        .sorted_by_key(has_other_tool)
        .collect_vec();

    let owner = request
        .options
        .value(Opt::Tool)
        .and_then(|tool| closest_author(test, &authors, tool));
    let without_tool = request.options.only(|opt| opt != Opt::Tool);
    let mut tasks = Vec::new();
    for (index, &author) in authors.iter().enumerate() {
        let has_tool = owner.is_none_or(|owner| owner == index);
        let options = if has_tool {
            &request.options
        } else {
            &without_tool
        };
        tasks.push(planner.task(author, None, options)?);
    }
    Ok(tasks)
}

/// The index of the author whose own tool is called most like `tool` is.
fn closest_author(test: &Test<'_>, authors: &[Author<'_>], tool: &str) -> Option<usize> {
    let calls = test.runs.iter().filter_map(|run| run.stage(tool));
    let is_known_by = |author: &Author<'_>, call: &ToolCall| {
        let mut properties = author.row().properties.iter();
        properties.any(
            |property| matches!(property, Property::KnownByOptions(options) if call.has(options)),
        )
    };
    let takers = authors.iter().enumerate().filter(|(_, author)| {
        author.declaration().is_none() && author.row().options.contains(&Opt::Tool)
    });
    takers
        .cartesian_product(calls)
        .filter(|((_, author), call)| author.behaviour().suits(call))
        .min_by_key(|((_, author), call)| !is_known_by(author, call))
        .map(|((index, _), _)| index)
}

/// Whether the run calls the task's tool, and prints what the task is for.
pub(super) fn suits(test: &Test<'_>, task: &Task, run: usize) -> bool {
    let call = test.runs[run].stage(task.tool());
    let call = call.or_else(|| test.runs[run].stage(&task.usual_tool));
    task.roles[run] != Role::Foreign && call.is_some_and(|call| task.suits(call))
}

/// Whether the run prints what the task is for, or what it checks beside that.
fn handles(test: &Test<'_>, task: &Task, run: usize) -> bool {
    let call = task.call_in(&test.runs[run]);
    let is_beside = task.roles[run] != Role::Foreign
        && call.is_some_and(|call| task.generator.also_suits(call));
    is_beside || suits(test, task, run)
}

/// Takes from each task the runs that are another's kind and not its own.
pub(super) fn part_runs(test: &Test<'_>, tasks: &mut [Task]) {
    for run in 0..test.runs.len() {
        if tasks.iter().any(|task| handles(test, task, run)) {
            for task in tasks.iter_mut().filter(|task| !handles(test, task, run)) {
                task.roles[run] = Role::Foreign;
            }
        }
    }
}

/// Whether FileCheck lets the run pass with no check at all.
fn may_go_unchecked(run: &Run) -> bool {
    let mentions = |name: &str| run.checker_args.iter().any(|arg| arg.contains(name));
    run.checker_has("allow-unused-prefixes")
        || mentions("implicit-check-not") && !mentions("check-prefix")
}
