//! Picks a test's generators, and gives each its options and its RUN lines.

use super::request::{Choice, Request, author};
use crate::generate::roles::{self, Role};
use crate::generate::task::Task;
use crate::settings::options::{NEW_FILE_VERSION, Opt};
use crate::syntax::test::Test;
use crate::{Error, Generator, Options, Run, Skip};

pub(super) fn assign(test: &Test<'_>, request: &Request) -> Result<Vec<Task>, Error> {
    let headers = test.headers.iter().enumerate();
    let named: Vec<_> = headers
        .filter_map(|(index, it)| Some((author(it)?, Some(index))))
        .collect();
    let own = |wanted| {
        named
            .iter()
            .copied()
            .find(|&(generator, _)| generator == wanted)
    };
    let chosen = match (request.generator, test.headers.first()) {
        (Choice::Automatic, None) => {
            vec![(
                roles::detect(test.text, test.runs).ok_or(Error::NoRunLine(None))?,
                None,
            )]
        }
        (Choice::Automatic, Some(_)) => named,
        (Choice::Only(generator) | Choice::Force(generator), None) => vec![(generator, None)],
        (Choice::Only(generator), Some(first)) => {
            vec![own(generator).ok_or(Skip::OtherScript(first.script()))?]
        }
        (Choice::Force(generator), Some(_)) => vec![own(generator).unwrap_or((generator, Some(0)))],
    };
    let tasks = chosen
        .into_iter()
        .map(|(generator, header)| task(test, request, generator, header));
    let tasks: Vec<Task> = tasks.collect::<Result<_, _>>()?;
    if request.generator == Choice::Automatic && is_for_any_target(test, &tasks[0]) {
        return Err(Skip::AnyTarget.into());
    }
    Ok(tasks)
}

fn is_for_any_target(test: &Test<'_>, task: &Task) -> bool {
    let names_target = |run: &Run| {
        run.stages
            .iter()
            .any(|call| call.has(&["mtriple", "triple", "march"]))
    };
    test.is_conversion()
        && task.row.may_suit_any_target
        && !test.runs.iter().all(names_target)
        && test.triple.is_none()
        && test.unused_prefixes().is_empty()
}

fn task(
    test: &Test<'_>,
    request: &Request,
    generator: Generator,
    header: Option<usize>,
) -> Result<Task, Error> {
    let row = generator.row();
    let asked = request.options.only(|opt| opt != Opt::Function);
    let options = match header.map(|index| test.headers[index]) {
        Some(header) => {
            let accepted = author(&header).unwrap_or(generator).row().accepted();
            asked.then(&Options::in_line(
                &accepted,
                header.line.text,
                header.line.number,
            )?)
        }
        None => Options::with_version(NEW_FILE_VERSION).then(&asked),
    };
    let accepted = row.accepted();
    let options = options.only(|opt| accepted.contains(&opt));

    let function = request
        .options
        .value(Opt::Function)
        .filter(|_| !options.has(Opt::Function));
    if function.is_some() && !row.layout.is_within_functions() {
        let message = "`--function` is for tests of llc and opt; Clang's take `--functions`".into();
        return Err(Error::Options {
            line: None,
            message,
        });
    }

    let tool = options.value(Opt::Tool).unwrap_or(row.tool);
    let roles: Vec<Role> = test
        .runs
        .iter()
        .map(|run| roles::role(test.text, run, row, tool))
        .collect();
    // Parity: a test that has a header is tidied even if no RUN line is of its kind.
    let is_asked_for = header.is_none() || request.generator == Choice::Force(generator);
    if is_asked_for && roles.iter().all(|&role| role == Role::Foreign) {
        return Err(Error::NoRunLine(Some(row.script.into())));
    }
    Ok(Task {
        row,
        marker: (row.marker)(test.extension),
        function: function.map(String::from),
        options,
        targets: request.targets.clone(),
        roles,
        header,
    })
}
