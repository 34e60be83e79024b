//! Why a test is left alone.

use recheck_checks::Skip;

/// Why a test was left alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    /// What its first line says, or lacks.
    #[error(transparent)]
    Header(Skip),
    /// It cannot be regenerated with these tools, and says so in this `REQUIRES` or `UNSUPPORTED`.
    #[error("it does not run here ({0})")]
    Unsupported(String),
    /// The RUN line with this number has a say in the checks, and stands in a `%if` that does not hold.
    #[error("RUN line {0} has a say in its checks, and does not run here")]
    Dormant(usize),
    /// It has a header, but its RUN lines check something else.
    #[error("no RUN line is of the kind that its header names")]
    NoRunLine,
}

impl SkipReason {
    /// What would get the test regenerated, if anything would.
    pub fn way_out(&self) -> Option<String> {
        None
    }
}
