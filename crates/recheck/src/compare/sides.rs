//! Runs one test on both sides, and finds what differs.

use std::sync::Arc;

use itertools::Itertools;
use recheck_base::scan::to_string;
use recheck_base::shell::option;
use recheck_base::tool::Trait;
use recheck_base::{Bytes, tool};
use recheck_checks::listings::Lister;
use recheck_checks::{Generator, Release, Tools};
use recheck_review::{Comparison, Failure, RunDifference, compare_outputs};
use recheck_run::Error as RunError;

use crate::error::Fault;
use crate::text::TestText;
use crate::{ErrorKind, SkipReason, regenerate};

/// What came of comparing one test.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Compared {
    /// What differs, and what starts to fail.
    pub comparison: Comparison,
    /// The RUN lines whose outputs were not compared as listings.
    pub unread: Vec<Unread>,
    /// Why lit would not run the test, if it would not.
    pub skipped: Option<SkipReason>,
}

/// A RUN line in whose output a change would not be found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unread {
    /// Its number.
    pub line: usize,
    /// Why not.
    pub why: WhyUnread,
}

/// Why the output of a RUN line was not read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WhyUnread {
    /// It prints an object file, a remark or nothing, for example.
    #[error("no generator reads the output")]
    NoGenerator,
    /// There is nothing to compare with.
    #[error("the command fails with the old tools")]
    FailsBefore(RunError),
    /// The flag is meant for another tool.
    #[error("`{}` does not take the flag", .0.program)]
    RefusedFlag(Arc<recheck_run::Failure>),
}

struct Sides<'a> {
    old: &'a TestText<'a>,
    new: TestText<'a>,
    flags: &'a [String],
    lister: Lister<'a>,
    unread: Vec<Unread>,
    failures: Vec<Failure>,
}

fn new_lister<'t>(text: &'t TestText<'_>, release: Release) -> Result<Lister<'t>, Fault> {
    let test = text.test;
    let mut request = regenerate::request(test.policy(), test.project);
    request.release = release;
    Ok(Lister::new(
        text.extension(),
        text.bytes(),
        text.runs(),
        &request,
    )?)
}

/// The programs whose output the generators read, or else the first that one could.
fn tools_under_test(text: &TestText<'_>, lister: &Lister<'_>) -> Vec<String> {
    let read = (0..text.runs().len()).filter_map(|run| lister.tool(run));
    let mut tools = read.unique().map(String::from).collect_vec();
    if tools.is_empty() {
        let script = text.script();
        let programs = script
            .steps
            .iter()
            .flat_map(|step| &step.stages)
            .map(|stage| stage.program.to_string());
        tools.extend(
            programs
                .filter(|program| {
                    Generator::ALL
                        .iter()
                        .any(|it| it.tool() == tool::name(program))
                })
                .take(1),
        );
    }
    tools
}

/// The first tool under test, unless lit would not run the test.
pub(super) fn main_tool(text: &TestText<'_>) -> Option<String> {
    let tools = tools_under_test(text, &new_lister(text, text.test.likely_release()).ok()?);
    tools
        .into_iter()
        .next()
        .filter(|_| text.reason_to_skip().is_none())
}

pub(super) fn compare(
    path: String,
    old: &TestText<'_>,
    new: &TestText<'_>,
    flags: &[String],
) -> Result<Compared, Fault> {
    let mut compared = Compared {
        skipped: new.reason_to_skip(),
        ..Compared::default()
    };
    if compared.skipped.is_some() {
        return Ok(compared);
    }
    let stated = new.test.stated_release().map(|(release, _)| release);
    let assumed = stated.unwrap_or(new.test.likely_release());
    let mut lister = new_lister(new, assumed)?;
    let tools = tools_under_test(new, &lister);
    let Some(main) = tools.first() else {
        let lines = new
            .script()
            .lines
            .iter()
            .map(|line| line.number)
            .collect_vec();
        compared.unread = lines
            .into_iter()
            .map(|line| Unread {
                line,
                why: WhyUnread::NoGenerator,
            })
            .collect();
        return Ok(compared);
    };
    for side in [new, old] {
        side.test.choose_tool(main, &side.script())?;
    }

    if stated.is_none()
        && let Some(release) = new.test.release_of_tool(|| ())
        && release != assumed
    {
        lister = new_lister(new, release)?;
    }

    let mut sides = Sides {
        old,
        new: new.with_flags(flags, tools),
        flags,
        lister,
        unread: Vec::new(),
        failures: Vec::new(),
    };
    let differences = sides.differences()?;
    sides.try_other_lines()?;
    compared.skipped = new.test.reason_to_distrust();
    if compared.skipped.is_none() {
        compared.comparison = compare_outputs(
            path,
            &sides.lister.test,
            &differences,
            &new.test.policy().request.targets,
        );
        compared.comparison.failures.extend(sides.failures);
        compared.unread = sides.unread;
    }
    Ok(compared)
}

impl Sides<'_> {
    /// What differs in each call of FileCheck.
    fn differences(&mut self) -> Result<Vec<RunDifference>, Fault> {
        let runs = (0..self.new.runs().len()).collect_vec();
        let (old, new) = rayon::join(
            || self.old.capture_each(&runs),
            || self.new.capture_each(&runs),
        );
        let mut differences = Vec::new();
        for (run, results) in old.into_iter().zip(new).enumerate() {
            let line = self.new.runs()[run].line;
            let Some([old, new]) = self.outputs(line, results.into())? else {
                continue;
            };
            let listings = (old != new)
                .then(|| self.lister.read(run, [self.old, &self.new]))
                .transpose()?;
            if self.lister.tool(run).is_none() || matches!(listings, Some(None)) {
                self.unread.push(Unread {
                    line,
                    why: WhyUnread::NoGenerator,
                });
            }
            if let Some(listings) = listings {
                let mut difference = RunDifference {
                    run,
                    listings: listings.unwrap_or_default(),
                    failing: Vec::new(),
                };
                self.find_failing_checks(&mut difference)?;
                differences.push(difference);
            }
        }
        Ok(differences)
    }

    fn find_failing_checks(
        &self,
        RunDifference {
            run,
            listings,
            failing,
        }: &mut RunDifference,
    ) -> Result<(), Fault> {
        let starts_to_fail = |line| {
            matches!(self.new.try_line(line), Err(RunError::Failed(_)))
                && self.old.try_line(line).is_ok()
        };
        if self.lister.has_hand_written_checks(*run)
            && !self.new.is_expected_to_fail()
            && starts_to_fail(self.new.line_of(*run))
        {
            *failing = self
                .lister
                .failing_checks(*run, &self.new, &listings[0].functions)?;
            // What fails may be in the RUN line itself, as an `--implicit-check-not` is.
            if failing.is_empty() && !self.lister.has_generated_checks(*run) {
                failing.push((self.new.runs()[*run].line - 1, None));
            }
        }
        Ok(())
    }

    /// Tries the RUN lines that do not call FileCheck, as those that only show that a tool does not crash.
    fn try_other_lines(&mut self) -> Result<(), Fault> {
        let checked = (0..self.new.runs().len())
            .map(|run| self.new.line_of(run))
            .collect_vec();
        let script = self.new.script().into_owned();
        for (index, line) in script
            .lines
            .iter()
            .enumerate()
            .filter(|(index, _)| !checked.contains(index))
        {
            let mut steps = script.steps.iter().filter(|step| step.line == index);
            match self.new.try_line(index) {
                Err(error) => drop(self.outputs(
                    line.number,
                    [
                        self.old.try_line(index).map(|()| Bytes::default()),
                        Err(error),
                    ],
                )?),
                // What a line writes to a file is read with the line that checks the file.
                Ok(()) if steps.any(|step| !step.shares_files && !step.dormant) => {
                    self.unread.push(Unread {
                        line: line.number,
                        why: WhyUnread::NoGenerator,
                    })
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// What the RUN line with this number printed, if it works on both sides. Otherwise this notes why not.
    fn outputs(
        &mut self,
        line: usize,
        results: [Result<Bytes, RunError>; 2],
    ) -> Result<Option<[Bytes; 2]>, Fault> {
        match results {
            [Ok(old), Ok(new)] => return Ok(Some([old, new])),
            [Err(RunError::Cancelled), _] | [_, Err(RunError::Cancelled)] => {
                return Err(ErrorKind::Run(RunError::Cancelled).into());
            }
            [Err(error), _] => self.unread.push(Unread {
                line,
                why: WhyUnread::FailsBefore(error),
            }),
            [_, Err(RunError::Failed(failure))] if self.is_about_flag(&failure) => {
                self.unread.push(Unread {
                    line,
                    why: WhyUnread::RefusedFlag(failure),
                });
            }
            [_, Err(RunError::Failed(failure))]
                if tool::named(tool::name(&failure.program)).has(Trait::Judges) =>
            {
                let text = to_string(self.lister.test.lines[line - 1].text.trim_ascii());
                self.failures.push(Failure::Check {
                    line,
                    text,
                    change: None,
                });
            }
            [_, Err(error)] => {
                let (command, message) = match &error {
                    RunError::Failed(failure) => (
                        self.new.shell_line(&failure.command),
                        failure.message.trim_start().lines().next(),
                    ),
                    _ => {
                        let script = self.new.script();
                        let written = script.lines.iter().find(|it| it.number == line);
                        (
                            written.map_or_default(|it| to_string(it.text.trim_ascii())),
                            None,
                        )
                    }
                };
                let message = [error.to_string()]
                    .into_iter()
                    .chain(message.map(String::from))
                    .join(": ");
                // The lines after one that fails get its error, if they share files with it.
                if !matches!(self.failures.last(), Some(Failure::Command { command: last, .. }) if *last == command)
                {
                    self.failures.push(Failure::Command {
                        line,
                        command,
                        message,
                    });
                }
            }
        }
        Ok(None)
    }

    /// Whether a tool stopped at once, and named one of the flags. A crash names them only further down.
    fn is_about_flag(&self, failure: &recheck_run::Failure) -> bool {
        let first_line = failure.message.lines().next().unwrap_or_default();
        let names = self
            .flags
            .iter()
            .map(|flag| option(flag).map_or(&**flag, |(name, _)| name));
        let is_named = |name: &str| {
            first_line
                .split(|c| " '\"=:".contains(c))
                .any(|word| word.trim_start_matches('-') == name)
        };
        failure.status.code().is_some() && names.into_iter().any(is_named)
    }
}
