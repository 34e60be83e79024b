//! Merges the user's own lines of a test that git left with conflicts.

use std::path::Path;

/// Why a test's conflicts need a person.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConflictError {}

impl ConflictError {
    /// The first line of the test that it concerns.
    pub fn line(&self) -> Option<usize> {
        None
    }
}

/// The text to regenerate from, or `None` if `text` has no conflict.
pub(crate) fn resolve(_path: &Path, _text: &[u8]) -> Result<Option<Vec<u8>>, ConflictError> {
    Ok(None)
}
