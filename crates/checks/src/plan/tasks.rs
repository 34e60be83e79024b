//! Picks a test's generators, and gives each its options and its RUN lines.

use itertools::Itertools;

use super::request::{Choice, Request};
use super::unusable;
use crate::generate::author::Author;
use crate::generate::roles::{self, Role};
use crate::generate::task::Task;
use crate::settings::options::{NEW_FILE_VERSION, Opt};
use crate::syntax::header::{self, Header};
use crate::syntax::test::Test;
use crate::{Declaration, Error, Generator, Options, Run, Skip};

pub(super) fn assign(test: &Test<'_>, request: &Request) -> Result<Vec<Task>, Error> {
    let planner = Planner { test, request };
    let mut tasks = match request.generator {
        Choice::Automatic => planner.automatic()?,
        Choice::Only(generator) | Choice::Force(generator) => {
            vec![planner.chosen(Author::BuiltIn(generator))?]
        }
    };
    part_runs(test, &mut tasks);
    if tasks.iter().all(|task| !task.row.layout.has_labels()) && !tasks[0].functions.is_empty() {
        return Err(Error::Options {
            line: None,
            message: "`--function` does not apply, as this test is not checked by function".into(),
        });
    }
    Ok(tasks)
}

struct Planner<'a> {
    test: &'a Test<'a>,
    request: &'a Request,
}

impl Planner<'_> {
    fn automatic(&self) -> Result<Vec<Task>, Error> {
        let Self { test, request } = self;
        let mut tasks = Vec::new();
        for (index, header) in test.headers.iter().enumerate() {
            if let Some(author) = request.author(header) {
                tasks.push(self.task(author, Some(index), &request.options)?);
            }
        }
        self.add_kinds(&mut tasks)?;
        // Even a test with a header needs a RUN line.
        let Some(first) = tasks.first().filter(|_| unusable::has_run_line(test)) else {
            return Err(unusable::explain(test, None));
        };
        if is_for_any_target(test, first) {
            return Err(Skip::AnyTarget.into());
        }
        if test.is_conversion() {
            self.add_borrowers(&mut tasks)?;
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

    /// Adds a generator to a test that has none, and one for each other kind of run that has no checks.
    fn add_kinds(&self, tasks: &mut Vec<Task>) -> Result<(), Error> {
        let test = self.test;
        let is_taken = |tasks: &[Task], run: usize| {
            // The script of a header has always had the runs that it takes, whatever they print.
            let takes = |task: &Task| task.header.is_some() && task.roles[run] != Role::Foreign;
            tasks
                .iter()
                .any(|task| takes(task) || handles(test, task, run))
        };
        if !tasks.is_empty() && (0..test.runs.len()).all(|run| is_taken(tasks, run)) {
            return Ok(());
        }

        let (unused, candidates) = (test.unused_prefixes(), self.candidates()?);
        for mut candidate in candidates {
            if let Some(first) = tasks.first() {
                let (taken, open): (Vec<_>, Vec<_>) =
                    (0..test.runs.len()).partition(|&run| is_taken(tasks, run));
                let in_use = test.prefixes_of(&taken);
                let is_new =
                    |prefix: &String| unused.contains(&&**prefix) && !in_use.contains(prefix);
                let needs_checks = |run: usize| {
                    test.prefixes[run].iter().all(is_new) && !may_go_unchecked(&test.runs[run])
                };
                let is_needed = |run| needs_checks(run) && suits(test, &candidate, run);
                // With another marker, its checks would not be comments.
                if candidate.marker != first.marker || !open.into_iter().any(is_needed) {
                    continue;
                }
                taken
                    .into_iter()
                    .for_each(|run| candidate.roles[run] = Role::Foreign);
            }
            if (0..test.runs.len()).any(|run| suits(test, &candidate, run)) {
                tasks.push(candidate);
            }
        }

        Ok(())
    }

    /// Adds each generator that may find its kind of output in the runs of another.
    fn add_borrowers(&self, tasks: &mut Vec<Task>) -> Result<(), Error> {
        for &generator in Generator::ALL {
            let row = generator.row();
            let is_present = tasks.iter().any(|task| task.row.name == row.name);
            let Some(loan) = row.loan.as_ref().filter(|_| !is_present) else {
                continue;
            };
            let is_lent = |run: &Run| run.stage(loan.tool).is_some_and(loan.suits);
            if self.test.runs.iter().any(is_lent) {
                let options = self.request.options.then(&Options::with_tool(loan.tool));
                tasks.push(self.task(Author::BuiltIn(generator), None, &options)?);
            }
        }
        Ok(())
    }

    /// A task for each generator that the test might need and has no header for, likeliest first.
    fn candidates(&self) -> Result<Vec<Task>, Error> {
        let Self { test, request } = self;
        let is_absent = |author: &Author<'_>| !test.headers.iter().any(|it| author.is_named_by(it));
        let authors = request
            .authors()
            .filter(|it| it.takes_new_tests())
            .filter(is_absent);
        let authors = authors.collect_vec();

        // `--tool` goes to one generator: the one whose tool the named program is most like.
        let calls = request.options.value(Opt::Tool).into_iter();
        let calls = calls.flat_map(|tool| test.runs.iter().filter_map(move |run| run.stage(tool)));
        let calls = calls.collect_vec();
        let likeness = |author: &Author<'_>| {
            let row = author.row();
            let mut suiting = calls.iter().filter(|call| (row.suits)(call)).peekable();
            let may_own = author.declaration().is_none() && row.options.contains(&Opt::Tool);
            (may_own && suiting.peek().is_some())
                .then(|| suiting.any(|it| it.has(row.telling_options)))
        };
        let owner = [true, false]
            .into_iter()
            .find_map(|is_told| authors.iter().position(|it| likeness(it) == Some(is_told)));

        let without_tool = request.options.only(|opt| opt != Opt::Tool);
        let task = |(index, &author): (usize, &Author<'_>)| {
            let has_tool = calls.is_empty() || owner == Some(index);
            self.task(
                author,
                None,
                if has_tool {
                    &request.options
                } else {
                    &without_tool
                },
            )
        };
        authors.iter().enumerate().map(task).collect()
    }

    /// `asked` are the caller's options, and `header` is an index into the test's.
    fn task(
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

/// Whether the run calls the task's tool, and prints what the task is for.
fn suits(test: &Test<'_>, task: &Task, run: usize) -> bool {
    let call = test.runs[run].stage(task.tool());
    let call = call.or_else(|| test.runs[run].stage(&task.usual_tool));
    task.roles[run] != Role::Foreign && call.is_some_and(task.row.suits)
}

/// The same, or what the task checks beside that.
fn handles(test: &Test<'_>, task: &Task, run: usize) -> bool {
    let call = task.call_in(&test.runs[run]);
    let is_beside = task.roles[run] != Role::Foreign && call.is_some_and(task.row.also_suits);
    is_beside || suits(test, task, run)
}

/// Takes from each task the runs that are another's kind and not its own.
fn part_runs(test: &Test<'_>, tasks: &mut [Task]) {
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
