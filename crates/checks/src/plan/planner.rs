//! Gives one generator its options, its header and its RUN lines.

use itertools::Itertools;

use super::author::Author;
use super::request::Request;
use super::roles;
use crate::generate::generator::{Property, Task};
use crate::settings::options::{NEW_FILE_VERSION, Opt};
use crate::syntax::header::{self, Header};
use crate::syntax::layout::Placement;
use crate::syntax::test::Test;
use crate::{Error, Options};

pub(super) struct Planner<'a> {
    pub(super) test: &'a Test<'a>,
    pub(super) request: &'a Request,
}

impl Planner<'_> {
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
                Options::in_line(
                    &writer.row().accepted(),
                    &writer.ignored_options(),
                    old.line,
                )?
            }
            None => Default::default(),
        };
        let options = match old {
            Some(_) => asked.then(&recorded),
            None => Options::with(Opt::Version, NEW_FILE_VERSION).then(&asked),
        };
        let accepted = author.row().accepted();
        let options = options.only(|opt| accepted.contains(&opt));

        let is_projects = author.declaration().is_some() || options.value(Opt::Tool).is_some();
        let expects_ir = author.row().placement == Placement::InIrFunctions;
        let other_marker = test.comment_marker().filter(|&marker| {
            is_projects && expects_ir && marker != ";" && test.functions.is_empty()
        });
        let marker = other_marker.unwrap_or(author.marker(test.extension));
        let new = arguments(author, &options);
        let new_header = match old.filter(|old| keeps_spelling(author, old)) {
            Some(old) if new == arguments(author, &recorded) => old.line.text.into(),
            Some(old) => {
                let all = passed_over.iter().chain([&new]).join(" ");
                header::render(old.lead, &old.script(), all.trim_end())
            }
            None => header::render(format!("{marker} ").as_bytes(), &author.script(), &new),
        };
        // Such a test has no `define` to put checks under, so they go at its end.
        let options = if other_marker.is_some() {
            options.then(&Options::with(Opt::IncludeGeneratedFuncs, ""))
        } else {
            options
        };
        let has_same_tool = |other: &Author<'_>| other.tool() == author.tool();
        let has_tool_alone = request.authors().filter(has_same_tool).count() == 1;
        let mut task = Task {
            takes_any_call: author.declaration().is_some() && has_tool_alone,
            has_other_language: other_marker.is_some(),
            row: author.row(),
            generator: author.behaviour(),
            is_declared: author.declaration().is_some(),
            ignored_options: author.ignored_options(),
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
        row.has(Property::ToolOptionReplaces) && options.value(Opt::Tool) == Some(author.tool());
    let is_shown = |opt: &Opt| {
        !row.has(Property::RecordsNoOptions) && !(*opt == Opt::Tool && names_usual_tool)
    };
    options.recorded(row.accepted().into_iter().filter(is_shown))
}
