//! What holds for one test, through all the texts that are tried for it.

use recheck_checks::Request;

use crate::revision::Revision;
use crate::workbench::Workbench;

#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub(super) bench: Workbench<'a>,
    pub(super) request: &'a Request,
    /// The text whose line numbers the user knows.
    pub(super) original: &'a Revision,
}

impl Assignment<'_> {
    /// Another text of the test.
    pub(super) fn revision(&self, text: &[u8]) -> Revision {
        self.original.with_text(&self.bench, text.to_vec())
    }
}
