//! Compares the old text with a draft, without regard to how the draft was made.

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::coverage::Coverage;

use crate::generate::roles::Role;
use crate::generate::task::Task;
use crate::syntax::check_line::{Directive, Prefixes, is_any_separator};
use crate::syntax::label::Names;
use crate::syntax::scan::to_string;
use crate::syntax::source::{self, Line};
use crate::syntax::{header, test::Test};
use crate::{Draft, Gap};

/// What a draft would take away.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Loss {
    /// A line of code or a comment, by its number.
    #[error("line {0} would be deleted")]
    Line(usize),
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
    #[error("no checks would be written, as no function of the test was found in the output")]
    NothingToCheck,
}

impl Loss {
    /// The line of the test that it concerns.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Line(line) | Self::Run(line) | Self::Function(Gap { line, .. }) => Some(*line),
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

/// The old text of a test, against which drafts are judged.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub(crate) test: &'a Test<'a>,
    /// The first of its tasks.
    pub(crate) task: &'a Task,
}

impl Guard<'_> {
    /// Makes sure that `draft` keeps every line of the user's, and checks whatever was checked.
    pub(crate) fn check_for_loss(&self, draft: &Draft) -> Result<(), Loss> {
        let new_lines = source::lines(&draft.text);
        if let Some(line) = self.lost_line(&new_lines) {
            return Err(Loss::Line(line));
        }

        let names = emitted_names(draft);
        let (old, mut new) = (
            Coverage::new(self.test, self.task, &self.test.lines, &names),
            Coverage::new(self.test, self.task, &new_lines, &names),
        );
        // Parity: a conversion may drop checks on made-up functions, where they count as data and so are named.
        if !self.test.is_conversion()
            || !self.task.row.layout.is_within_functions() && self.task.row.layout.has_labels()
        {
            new.functions.extend(&old.functions);
        }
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
        // Parity: a conversion may add no more than a header, if the test's own checks all stay.
        let has_skipped_runs =
            draft.emitted.is_empty() && self.task.roles.contains(&Role::Adoptable);
        let keeps_hand_written =
            || !has_skipped_runs && (0..self.test.runs.len()).any(|run| new.has_any(run));
        match &draft.barren_filters {
            Some(filters) if old.has_bodies || self.test.is_conversion() => {
                Err(Loss::Filter(filters.clone()))
            }
            _ if self.test.is_conversion() && !draft.has_blocks && !keeps_hand_written() => {
                Err(self
                    .find_gaps(draft, &new, |_, _| true)
                    .next()
                    .map_or(Loss::NothingToCheck, Loss::Function))
            }
            _ => Ok(()),
        }
    }

    /// The functions that go unchecked in `draft` because RUN lines disagree, each once.
    pub(crate) fn gaps(&self, draft: &Draft) -> Vec<Gap> {
        let (lines, names) = (source::lines(&draft.text), emitted_names(draft));
        let coverage = Coverage::new(self.test, self.task, &lines, &names);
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

    /// The `-NOT`, `-DAG` and `-COUNT` checks, and those on data, that `draft` does not have.
    pub(crate) fn dropped_checks(&self, draft: &Draft) -> Vec<DroppedCheck> {
        let prefixes = self.test.all_prefixes();
        let is_special = |line: &&Line<'_>| {
            let directive = prefixes.find(line.text).map(|(_, check)| check.directive);
            matches!(
                directive,
                Some(Directive::Not | Directive::Dag | Directive::Count)
            ) || draft.data_checks.contains(&line.number)
        };
        let kept = std::cell::LazyCell::new(|| {
            draft
                .text
                .lines()
                .map(<[u8]>::trim_ascii)
                .collect::<FxHashSet<_>>()
        });
        let dropped = self
            .test
            .lines
            .iter()
            .filter(is_special)
            .filter(|line| !kept.contains(line.text.trim_ascii()));
        dropped
            .map(|line| DroppedCheck {
                line: line.number,
                text: to_string(line.text.trim_ascii()),
            })
            .collect()
    }

    fn lost_line(&self, new_lines: &[Line<'_>]) -> Option<usize> {
        let prefixes = self.test.all_prefixes();
        let old = source::lines_without_footer(self.test.text);
        let mut new = new_lines
            .iter()
            .filter_map(|line| users_text(&prefixes, line));
        let lost = if let Some(old) = self.task.reorderable(&old) {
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
