//! Compares the old text with a draft, without regard to how the draft was made.

mod checks;
mod claims;
mod cover;
mod coverage;
mod doubt;
mod dump;
mod keep;
mod restore;
pub(crate) mod trace;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::generate::roles::Role;
use crate::generate::task::Task;
use crate::settings::options::Opt;
use crate::syntax::check_line::{Prefixes, is_any_separator};
use crate::syntax::label::Names;
use crate::syntax::scan::to_string;
use crate::syntax::source::{self, Line};
use crate::syntax::{header, test::Test};
use crate::{Draft, Gap, Outputs, ToolError};
use checks::{Check, Formats, Origin};
use coverage::Coverage;
use keep::Keeper;
use trace::Checker;

/// What a draft would take away.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// A line of code or a comment, by its number.
    #[error("line {0} would be deleted")]
    Line(usize),
    /// A hand-written check that nothing generated replaces, and that has no place among the new checks.
    #[error(
        "this check sees to output that the generated ones do not, and cannot stay beside them"
    )]
    Check(DroppedCheck),
    /// One RUN line's checks for one function.
    #[error("{0}")]
    Function(Gap),
    /// Every check of the RUN line with this number.
    #[error("RUN line {0} would lose all its checks, as no function in its output can be checked")]
    Run(usize),
    /// Everything but the labels.
    #[error("nothing in the output passes the filter {0}, so only labels would be checked")]
    Filter(String),
    /// The conversion itself.
    #[error("only a header would be written, as no function gets generated checks")]
    NothingToCheck,
}

impl Loss {
    /// The line of the test that it concerns.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Line(line)
            | Self::Run(line)
            | Self::Function(Gap { line, .. })
            | Self::Check(DroppedCheck { line, .. }) => Some(*line),
            Self::Filter(_) | Self::NothingToCheck => None,
        }
    }
}

/// A hand-written check that no generated one stands in for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DroppedCheck {
    /// Its line in the old text.
    pub line: usize,
    /// That line, trimmed.
    pub text: String,
}

/// What becomes of the hand-written checks that generated ones do not replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// They stay, where there is a place for them.
    All,
    /// The same, but those that no longer pass go.
    Passing,
    /// They go wherever the generator drops them.
    None,
}

/// The old text of a test, against which drafts are judged.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub(crate) test: &'a Test<'a>,
    /// There is at least one.
    pub(crate) tasks: &'a [Task],
}

impl<'a> Guard<'a> {
    /// The task that says where the test's functions are.
    fn task(&self) -> &'a Task {
        let is_by_function = |task: &&Task| task.row.layout.is_within_functions();
        self.tasks
            .iter()
            .find(is_by_function)
            .unwrap_or(&self.tasks[0])
    }

    /// The checks in `lines`, which are those of the old text or of a draft.
    fn checks<'l>(&self, lines: &[Line<'l>], emitted: &Names<'l>) -> Vec<Check<'l>> {
        let mut unlabelled = Vec::new();
        for task in self
            .tasks
            .iter()
            .filter(|task| !task.row.layout.has_labels())
        {
            unlabelled.extend(task.roles.iter().positions(|&role| role != Role::Foreign));
        }
        let formats = Formats {
            prefixes: self.test.all_prefixes(),
            unlabelled: self.test.prefixes_of(&unlabelled),
            checks_attributes: self
                .tasks
                .iter()
                .any(|task| task.options.has(Opt::CheckAttributes)),
        };
        checks::read(lines, &self.task().spans(lines), &formats, emitted)
    }
    /// Makes sure that `draft` keeps every line of the user's, and checks whatever was checked.
    pub(crate) fn check_for_loss(&self, draft: &Draft) -> Result<(), Loss> {
        let new_lines = source::lines(&draft.text);
        if let Some(line) = self.lost_line(&new_lines) {
            return Err(Loss::Line(line));
        }

        let names = emitted_names(draft);
        let (old, mut new) = (
            Coverage::new(self.test, self.task(), &self.test.lines, &names),
            Coverage::new(self.test, self.task(), &new_lines, &names),
        );
        // A function that the compiler made up may get no block, as long as the checks on it stay.
        new.functions.extend(&old.functions);
        if let Some(gap) = self
            .find_gaps(draft, &new, |run, function| old.has(run, function))
            .next()
        {
            return Err(Loss::Function(gap));
        }
        if let Some(run) =
            (0..self.test.runs.len()).find(|&run| old.has_any(run) && !new.has_any(run))
        {
            let gap = self.find_gaps(draft, &new, |other, _| other == run).next();
            return Err(gap.map_or(Loss::Run(self.test.runs[run].line), Loss::Function));
        }
        if let Some(check) = self.dropped_checks(draft).into_iter().next() {
            return Err(Loss::Check(check));
        }
        match &draft.barren_filters {
            Some(filters) if old.has_bodies || self.test.is_conversion() => {
                Err(Loss::Filter(filters.clone()))
            }
            _ if self.test.is_conversion() && !draft.has_blocks => Err(self
                .find_gaps(draft, &new, |_, _| true)
                .next()
                .map_or(Loss::NothingToCheck, Loss::Function)),
            _ => Ok(()),
        }
    }

    /// The functions that go unchecked in `draft` because RUN lines disagree, each once.
    pub(crate) fn gaps(&self, draft: &Draft) -> Vec<Gap> {
        let (lines, names) = (source::lines(&draft.text), emitted_names(draft));
        let coverage = Coverage::new(self.test, self.task(), &lines, &names);
        self.find_gaps(draft, &coverage, |run, _| draft.runs().contains(&run))
            .filter(|gap| gap.is_conflict)
            .unique_by(|gap| gap.function.clone())
            .collect()
    }

    fn find_gaps(
        &self,
        draft: &Draft,
        new: &Coverage<'_>,
        is_owed: impl Fn(usize, &[u8]) -> bool,
    ) -> impl Iterator<Item = Gap> {
        // A run that the draft was not made from is taken to emit whatever the others do.
        let emits = |run: usize, name: &[u8]| {
            draft
                .emitted
                .iter()
                .find(|(other, _)| *other == run)
                .is_none_or(|(_, names)| names.contains(name))
        };
        let pairs = new
            .functions
            .iter()
            .cartesian_product(0..self.test.runs.len());
        let open = pairs.filter(move |&(name, run)| {
            !new.has(run, name) && emits(run, name) && is_owed(run, name)
        });
        open.map(move |(name, run)| {
            let others = || draft.runs().filter(move |&other| other != run);
            let lists = |other: usize, prefix| self.test.prefixes[other].contains(prefix);
            let rivals = others().filter(|&other| {
                !new.has(other, name) && self.test.prefixes[run].iter().any(|it| lists(other, it))
            });
            Gap {
                function: to_string(name),
                line: self.test.runs[run].line,
                rivals: rivals.map(|other| self.test.runs[other].line).collect(),
                is_conflict: self.test.prefixes[run]
                    .iter()
                    .all(|prefix| others().any(|other| lists(other, prefix))),
            }
        })
    }

    /// The hand-written checks that `draft` is known to lose.
    pub(crate) fn dropped_checks(&self, draft: &Draft) -> Vec<DroppedCheck> {
        let describe = |&line: &usize| DroppedCheck {
            line,
            text: to_string(self.test.lines[line - 1].text.trim_ascii()),
        };
        draft.dropped.iter().map(describe).collect()
    }

    /// Puts back into `draft` the hand-written checks that must stay, and notes those that cannot.
    pub(crate) fn keep_hand_written(
        &self,
        mut draft: Draft,
        keep: Keep,
        outputs: &dyn Outputs,
        checker: &dyn Checker,
    ) -> Result<Draft, ToolError> {
        let emitted = emitted_names(&draft);
        let keeper = Keeper {
            guard: *self,
            draft: &draft,
            emitted: &emitted,
            outputs,
            checker,
            keep,
            given_up: &[],
        };
        let mut kept = keeper.keep()?;
        if keep == Keep::Passing && !kept.failing.is_empty() {
            let failing = kept.failing;
            kept = Keeper {
                given_up: &failing,
                ..keeper
            }
            .keep()?;
            kept.lost.extend(failing);
        }
        if keep == Keep::None {
            kept.lost.extend(kept.restored);
        } else if let Some(text) = kept.text {
            draft.text = text;
        }
        draft.dropped = kept
            .lost
            .into_iter()
            .sorted()
            .dedup()
            .map(|index| index + 1)
            .collect();
        Ok(draft)
    }

    /// Whether `draft` fails, whichever checks are put back.
    pub(crate) fn is_hopeless(
        &self,
        draft: &Draft,
        checker: &dyn Checker,
    ) -> Result<bool, ToolError> {
        let (lines, emitted) = (source::lines(&draft.text), emitted_names(draft));
        let checks = self.checks(&lines, &emitted);
        let failed = trace::first_failures(checker, &draft.text, &draft.runs().collect_vec())?;
        Ok(checks
            .iter()
            .any(|check| check.origin == Origin::Generator && failed.contains(&check.index)))
    }

    /// The number of the first hand-written check that fails, where `draft` is the old text.
    pub(crate) fn failing_check(
        &self,
        draft: &Draft,
        checker: &dyn Checker,
    ) -> Result<Option<usize>, ToolError> {
        let (test, emitted) = (self.test, emitted_names(draft));
        let mut checks = self.checks(&test.lines, &emitted);
        checks.retain(|check| check.origin != Origin::Generator);
        let has_any = |run: &usize| {
            checks
                .iter()
                .any(|check| check.is_for(&test.prefixes[*run]))
        };
        let failed = trace::first_failures(
            checker,
            test.text,
            &draft.runs().filter(has_any).collect_vec(),
        )?;
        Ok(failed.into_iter().min().map(|index| index + 1))
    }

    /// Whether the old text has checks, and `draft` as many.
    pub(crate) fn keeps_every_check(&self, draft: &Draft) -> bool {
        let prefixes = self.test.all_prefixes();
        let count = |text: &[u8]| {
            let lines = source::lines_without_footer(text);
            lines
                .iter()
                .filter(|line| prefixes.find(line.text).is_some())
                .count()
        };
        (1..=count(&draft.text)).contains(&count(self.test.text))
    }

    /// The functions in which checks fail, or `None` if other checks do too. `draft` tells which there are.
    pub(crate) fn failing_functions(
        &self,
        draft: &Draft,
        checker: &dyn Checker,
    ) -> Result<Option<Vec<String>>, ToolError> {
        let (test, emitted) = (self.test, emitted_names(draft));
        let checks = self.checks(&test.lines, &emitted);
        let runs = draft
            .runs()
            .map(|run| (run, test.prefixes[run].as_slice()))
            .collect_vec();
        let traces = trace::trace(checker, test.text, &checks, &runs)?;
        if !traces.iter().all(|trace| trace.is_complete) {
            return Ok(None);
        }
        let has_failed =
            |check: &&Check<'_>| traces.iter().any(|it| it.failed.contains(&check.index));
        let functions = checks
            .iter()
            .filter(has_failed)
            .map(|check| check.function.filter(|_| !check.is_among_globals));
        Ok(functions.dedup().map(|name| name.map(to_string)).collect())
    }

    fn lost_line(&self, new_lines: &[Line<'_>]) -> Option<usize> {
        let prefixes = self.test.all_prefixes();
        let old = source::lines_without_footer(self.test.text);
        let mut new = new_lines
            .iter()
            .filter_map(|line| users_text(&prefixes, line));
        let lost = if let Some(old) = self.task().reorderable(&old) {
            // Its lines may be sorted, or made unique. Below a template, all are generated.
            let new: FxHashSet<&[u8]> = new.collect();
            old.iter()
                .find(|line| users_text(&prefixes, line).is_some_and(|it| !new.contains(it)))
        } else {
            old.iter().find(|line| {
                users_text(&prefixes, line).is_some_and(|text| !new.any(|kept| kept == text))
            })
        };
        lost.map(|line| line.number)
    }
}

/// The code or comment in a line, if it has any that is not generated.
fn users_text<'a>(prefixes: &Prefixes<'_>, line: &Line<'a>) -> Option<&'a [u8]> {
    let text = prefixes
        .find(line.text)
        .map_or(line.text, |(before, _)| before)
        .trim_ascii();
    let is_filler = text.is_empty() || is_any_separator(text);
    (!is_filler && !header::is_generated(text)).then_some(text)
}

fn emitted_names(draft: &Draft) -> Names<'_> {
    Names(
        draft
            .emitted
            .iter()
            .flat_map(|(_, names)| names)
            .map(Vec::as_slice)
            .collect(),
    )
}
