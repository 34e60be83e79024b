//! Finds the functions whose checks fail, so that the others can be left alone.

use itertools::Itertools;
use recheck_base::scan::to_string;

use super::Plan;
use crate::filecheck::{self, Verdict};
use crate::guard::Leniency;
use crate::syntax::check_line::Directive;
use crate::syntax::checks::Check;
use crate::{Checker, Error, Outputs, Strategy};

impl Plan<'_> {
    /// The functions in which the test's checks fail, or `None` if checks outside functions do too.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::draft`] does.
    pub fn failing_functions(
        &self,
        tools: &(impl Outputs + Checker),
    ) -> Result<Option<Vec<String>>, Error> {
        if !self
            .tasks
            .iter()
            .any(|task| task.row.placement.has_labels())
        {
            return Ok(None);
        }
        let draft = self.draft(tools, Strategy::Extended)?;
        let guard = self.guard(tools, tools, Leniency::default());
        let (test, names, runs) = (&self.test, draft.names(), draft.runs().collect_vec());
        let mut functions = Vec::new();
        for (&run, verdicts) in runs.iter().zip(filecheck::trace(tools, test, &runs)?) {
            let Some(mut verdicts) = verdicts else {
                return Ok(None);
            };
            // A failure ends the checks up to the next label, but a label that fails ends them all.
            let is_label = |check: &Check<'_>| check.directive == Directive::Label;
            let has_labels = test.checks_of(run).any(is_label);
            guard.pass_failures(run, &mut verdicts, |check| !has_labels || is_label(check))?;
            for (check, function) in test.subjects(run, &names) {
                if verdicts.get(&check.index).is_some_and(Verdict::is_failure) {
                    functions.push(function);
                }
            }
        }
        let functions = functions.into_iter().unique();
        Ok(functions.map(|name| name.map(to_string)).collect())
    }
}
