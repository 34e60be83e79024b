//! Asks FileCheck where the checks of a text match.

mod report;

pub use report::Report;
pub(crate) use report::{Lines, Verdict, Verdicts};

use crate::syntax::test::Test;
use crate::{Error, ToolError};

/// Runs FileCheck, to learn where checks match.
pub trait Checker {
    /// What the FileCheck of each of `runs` says if the test holds `text`. It is also given
    /// [`Report::ARGS`], and no `--implicit-check-not`. Where there is no FileCheck, the list is empty.
    ///
    /// # Errors
    ///
    /// Fails if a tool does. That FileCheck rejects the checks is no error.
    fn reports(&self, text: &[u8], runs: &[usize]) -> Result<Vec<Report>, ToolError>;
}

/// For callers who have no FileCheck.
pub(crate) struct NoChecker;

impl Checker for NoChecker {
    fn reports(&self, _: &[u8], _: &[usize]) -> Result<Vec<Report>, ToolError> {
        Ok(Vec::new())
    }
}

/// The verdicts on the checks of `test` in each of `runs`, or `None` where they cannot be known.
pub(crate) fn trace(
    checker: &dyn Checker,
    test: &Test<'_>,
    runs: &[usize],
) -> Result<Vec<Option<Verdicts>>, Error> {
    let has_checks = |run: &usize| test.checks_of(*run).next().is_some();
    let asked: Vec<usize> = runs.iter().copied().filter(has_checks).collect();
    let mut reports = checker.reports(test.text, &asked)?.into_iter();
    let read = |run: &usize| {
        if !has_checks(run) {
            return Some(Verdicts::new());
        }
        let report = reports.next()?;
        let verdicts = report.verdicts()?;
        // FileCheck reaches every check of a run that passes, so each must be in its report.
        let is_whole = || {
            test.checks_of(*run)
                .all(|check| verdicts.contains_key(&check.index))
        };
        (!report.has_passed || is_whole()).then_some(verdicts)
    };
    Ok(runs.iter().map(read).collect())
}
