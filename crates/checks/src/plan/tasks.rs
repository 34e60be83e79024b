//! Picks a test's generators, and gives each its options and its RUN lines.

use itertools::Itertools;

use super::request::{Choice, Request};
use super::{kinds, unusable};
use crate::generate::author::Author;
use crate::generate::roles::{self, Role};
use crate::generate::task::Task;
use crate::settings::options::{NEW_FILE_VERSION, Opt};
use crate::syntax::header::{self, Header};
use crate::syntax::test::Test;
use crate::{Declaration, Error, Options, Run, Skip};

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
        return Err(Error::Options {
            line: None,
            message: "`--function` does not apply, as this test is not checked by function".into(),
        });
    }
    Ok(tasks)
}

pub(super) struct Planner<'a> {
    pub(super) test: &'a Test<'a>,
    pub(super) request: &'a Request,
}

impl Planner<'_> {
    /// The tasks that the headers name, and those that the RUN lines call for.
    fn automatic(&self) -> Result<Vec<Task>, Error> {
        let Self { test, request } = self;
        let mut tasks = Vec::new();
        for (index, header) in test.headers.iter().enumerate() {
            if let Some(author) = request.author(header) {
                tasks.push(self.task(author, Some(index), &request.options)?);
            }
        }
        kinds::add_missing(self, &mut tasks)?;
        // Even a test with a header needs a RUN line.
        let Some(first) = tasks.first().filter(|_| unusable::has_run_line(test)) else {
            return Err(unusable::explain(test, None));
        };
        if is_for_any_target(test, first) {
            return Err(Skip::AnyTarget.into());
        }
        if test.is_conversion() {
            kinds::add_borrowers(self, &mut tasks)?;
        }
        Ok(tasks)
    }

    /// The task of a generator that the caller chose.
    fn chosen(&self, author: Author<'_>) -> Result<Task, Error> {
        let Self { test, request } = self;
        let is_forced = matches!(request.generator, Choice::Force(_));
        let own = test.headers.iter().position(|it| author.is_named_by(it));
        let header = match (own, test.headers.first()) {
            (None, Some(_)) if is_forced => Some(0),
            (None, Some(other)) => return Err(Skip::OtherScript(other.script()).into()),
            (own, _) => own,
        };
        let task = self.task(author, header, &request.options)?;
        // Parity: a generated test with no RUN line for its generator is no error. Its header and
        // footer are still rewritten.
        if (header.is_none() || is_forced) && task.roles.iter().all(|&it| it == Role::Foreign) {
            return Err(unusable::explain(test, Some(&task)));
        }
        Ok(task)
    }

    /// `asked` are the caller's options, and `header` is an index into the test's.
    pub(super) fn task(
        &self,
        author: Author<'_>,
        header: Option<usize>,
        asked: &Options,
    ) -> Result<Task, Error> {
        let Self { test, request } = self;
        let old = header.map(|index| test.headers[index]);
        let asked = asked.only(|opt| opt != Opt::Function);
        let (recorded, passed_over) = match old {
            Some(old) => {
                let writer = request.author(&old).unwrap_or(author);
                let ignored = writer.declaration().map(Declaration::ignored_options);
                Options::in_line(
                    &writer.row().accepted(),
                    &ignored.unwrap_or_default(),
                    old.line,
                )?
            }
            None => Default::default(),
        };
        let options = match old {
            Some(_) => asked.then(&recorded),
            None => Options::with_version(NEW_FILE_VERSION).then(&asked),
        };
        let accepted = author.row().accepted();
        let options = options.only(|opt| accepted.contains(&opt));

        let marker = author.marker(test.extension);
        let new = arguments(author, &options);
        let new_header = match old.filter(|old| keeps_spelling(author, old)) {
            Some(old) if new == arguments(author, &recorded) => old.line.text.into(),
            Some(old) => {
                let all = passed_over.iter().chain([&new]).join(" ");
                header::render(old.lead, &old.script(), all.trim_end())
            }
            None => header::render(format!("{marker} ").as_bytes(), &author.script(), &new),
        };
        let mut task = Task {
            row: author.row(),
            declaration: author.declaration().cloned(),
            release: request.release,
            usual_tool: author.tool().into(),
            marker: marker.into(),
            options,
            functions: request.named_functions(),
            targets: request.targets.clone(),
            roles: Vec::new(),
            header,
            new_header,
        };
        task.roles = roles::of(test, &task);
        Ok(task)
    }
}

/// Whether the header is the author's, but not one that LLVM's script would write anew.
fn keeps_spelling(author: Author<'_>, old: &Header<'_>) -> bool {
    author.is_named_by(old)
        && (author.declaration().is_some() || !old.is_known_to(&author.script()))
}

/// The options as the author's header records them.
fn arguments(author: Author<'_>, options: &Options) -> String {
    let row = author.row();
    let names_usual_tool =
        row.tool_option_replaces && options.value(Opt::Tool) == Some(author.tool());
    let is_shown = |opt: &Opt| row.records_options && !(*opt == Opt::Tool && names_usual_tool);
    options.recorded(row.accepted().into_iter().filter(is_shown))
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
