//! What a test's plan says about its generated checks.

use crate::Run;
use crate::generate::generator::{Role, Task};
use crate::syntax::layout::Layout;
use crate::syntax::test::Test;

/// Which RUN lines of one version get generated checks, and how those are laid out.
pub struct Format {
    pub(super) runs: Vec<Run>,
    /// One for each generator. There is at least one.
    pub(super) layouts: Vec<Layout>,
}

impl Format {
    /// Gives `None` for a test that has no generated checks yet.
    pub(crate) fn new(test: &Test<'_>, tasks: &[Task]) -> Option<Self> {
        let is_served = |run: &usize| tasks.iter().any(|task| task.roles[*run] != Role::Foreign);
        let served = (0..test.runs.len()).filter(is_served);
        (!test.is_conversion()).then(|| Self {
            runs: served.map(|run| test.runs[run].clone()).collect(),
            layouts: tasks.iter().map(Task::layout).collect(),
        })
    }
}
