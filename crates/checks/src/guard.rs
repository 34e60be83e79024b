//! Decides which of a test's old checks and lines a draft must keep.
//!
//! | An old check that | Does this |
//! |---|---|
//! | Passes | Goes only if generated checks now cover the lines of output that it matched |
//! | Is a `-NOT` | Never goes, and goes on guarding its range |
//! | Fails, and the generator could have written it | Is replaced |
//! | Fails otherwise | Is a [`Loss`], and so the test is refused |
//!
//! FileCheck says what each check matched. If its report cannot be read, no hand-written check goes.
//! Besides that, no line of code or comment goes, and no RUN line loses its checks for a function.

mod candidates;
mod cover;
mod evidence;
mod functions;
mod keep;
mod needs;
mod place;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use crate::filecheck::{self, Checker, Verdicts};
use crate::generate::generator::{Task, mark_generated};
use crate::syntax::align::Alignment;
use crate::syntax::test::Test;
use crate::{Draft, Error, Loss, Obstacle, Outputs, Quote, Warning};

/// Which refusals the caller has lifted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Leniency {
    /// Whether checks that cannot stay are dropped, each with a warning.
    pub(crate) accepts_loss: bool,
    /// Whether the new text may fail, so that a check can stay although it fails.
    pub(crate) may_fail: bool,
    /// Whether prefixes were chosen so that RUN lines may disagree.
    pub(crate) settles_disagreements: bool,
}

/// The old text of a test, against which drafts are judged.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub(crate) old: &'a Test<'a>,
    /// There is at least one.
    pub(crate) tasks: &'a [Task],
    pub(crate) outputs: &'a dyn Outputs,
    pub(crate) checker: &'a dyn Checker,
    pub(crate) leniency: Leniency,
}

/// A draft's text with every check that must stay.
pub(crate) struct Guarded {
    pub(crate) text: Vec<u8>,
    pub(crate) warnings: Vec<Warning>,
}

impl<'a> Guard<'a> {
    /// Puts back into `draft` the checks that must stay.
    ///
    /// It fails with [`Error::Loss`] if something would be lost all the same.
    pub(crate) fn apply(&self, draft: &Draft) -> Result<Guarded, Error> {
        let parsed = (draft.text != self.old.text).then(|| self.parse(&draft.text));
        let refuse = |loss: Option<Loss>| match loss {
            Some(loss) if parsed.is_some() && !self.leniency.accepts_loss => Err(Error::Loss(loss)),
            _ => Ok(()),
        };
        let new = parsed.as_ref().unwrap_or(self.old);
        refuse(parsed.as_ref().and_then(|new| self.lost_line(new)))?;
        // Old checks are no substitute for the block that RUN lines disagree on.
        let (mut loss, mut warnings) = functions::compare(self.old, draft, new);
        refuse(loss.take_if(
            |loss| matches!(loss, Loss::Function(function) if function.is_disagreement()),
        ))?;

        let kept = keep::hand_written(self, draft, new)?;
        if let Some(text) = &kept.text {
            (loss, warnings) = functions::compare(self.old, draft, &self.parse(text));
        }
        refuse(loss)?;
        warnings.extend(kept.warnings);
        Ok(Guarded {
            text: kept.text.unwrap_or_else(|| draft.text.clone()),
            warnings,
        })
    }

    /// Takes `draft` as it is, and only warns of what it leaves unchecked.
    pub(crate) fn skip(&self, draft: &Draft) -> Guarded {
        Guarded {
            warnings: functions::compare(self.old, draft, &self.parse(&draft.text)).1,
            text: draft.text.clone(),
        }
    }

    /// The first line or function that `draft` loses, whichever checks are put back. FileCheck is not asked.
    pub(crate) fn plain_loss(&self, draft: &Draft) -> Option<Loss> {
        let new = self.parse(&draft.text);
        self.lost_line(&new)
            .or_else(|| functions::compare(self.old, draft, &new).0)
    }

    /// The first hand-written check that `draft` lacks. FileCheck is not asked whether it may go.
    pub(crate) fn dropped_check(&self, draft: &Draft) -> Option<Loss> {
        let alignment = Alignment::new(self.old, &self.parse(&draft.text));
        let mut checks = self.old.checks.all.iter();
        let dropped = checks
            .find(|check| !check.is_generated && alignment.new_index(check.index).is_none())?;
        Some(Loss::Check(self.describe(dropped.index), Obstacle::Unknown))
    }

    fn trace(&self, test: &Test<'_>, runs: &[usize]) -> Result<Vec<Option<Verdicts>>, Error> {
        filecheck::trace(self.checker, test, runs)
    }

    /// Reads another text of the test.
    fn parse<'t>(&self, text: &'t [u8]) -> Test<'t>
    where
        'a: 't,
    {
        let mut test = Test::new(self.old.extension, text, self.old.runs);
        mark_generated(&mut test, self.tasks);
        test
    }

    /// Whether the caller named some functions, so that the checks of others may go on failing.
    fn is_partial(&self) -> bool {
        !self.tasks[0].functions.is_empty()
    }

    fn lost_line(&self, new: &Test<'_>) -> Option<Loss> {
        let (mut old, mut new) = (
            self.old.users_lines(),
            new.users_lines().map(|line| line.text),
        );
        let lost = match self
            .tasks
            .iter()
            .find_map(|task| task.generator.reorderable(&self.old.lines))
        {
            Some(own) => {
                let (new, count): (FxHashSet<_>, _) = (new.collect(), own.len());
                old.find(|line| line.number <= count && !new.contains(line.text))
            }
            None => old.find(|line| !new.any(|text| text == line.text)),
        };
        lost.map(|line| Loss::Line(line.number))
    }

    /// Names the old check in the line with this index, for a message.
    fn describe(&self, index: usize) -> Quote {
        Quote::new(&self.old.lines[index])
    }
}
