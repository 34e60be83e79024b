//! What a test's plan says about its generated checks.

use crate::Run;
use crate::generate::roles::Role;
use crate::generate::table::Layout;
use crate::generate::task::Task;
use crate::syntax::check_line::{CheckLine, Prefixes};
use crate::syntax::test::Test;

/// Which RUN lines of one version get generated checks, and where those stand.
pub struct Format {
    pub(super) runs: Vec<Run>,
    layout: Layout,
}

impl Format {
    /// Gives `None` for a test that has no generated checks yet.
    pub(crate) fn new(test: &Test<'_>, tasks: &[Task]) -> Option<Self> {
        let first = tasks.first().filter(|_| !test.is_conversion())?;
        let is_served = |run: &usize| tasks.iter().any(|task| task.roles[*run] != Role::Foreign);
        let served = (0..test.runs.len()).filter(is_served);
        Some(Self {
            runs: served.map(|run| test.runs[run].clone()).collect(),
            layout: first.row.layout,
        })
    }
}

/// The formats of all versions as one, since git may have mixed their lines.
pub(super) struct Dialect<'a> {
    pub(super) prefixes: Prefixes<'a>,
    pub(super) layout: Layout,
}

impl<'a> Dialect<'a> {
    pub(super) fn new(formats: &[Format], prefixes: &'a [String]) -> Option<Self> {
        formats.first().map(|first| Self {
            prefixes: prefixes.iter().collect(),
            layout: first.layout,
        })
    }

    /// The check that is all of the line, if its RUN line is one of those served.
    pub(super) fn check<'l>(&self, line: &'l [u8]) -> Option<CheckLine<'l>> {
        let (before, check) = self.prefixes.find(line)?;
        before.is_empty().then_some(check)
    }
}
