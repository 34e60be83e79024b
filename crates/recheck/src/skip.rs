//! Why a test is left alone.

use recheck_checks::Skip;

/// Why a test was left alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    /// What its first line says, or lacks.
    #[error(transparent)]
    Header(Skip),
    /// This condition of a `REQUIRES` does not hold with this build.
    #[error("it does not run here (REQUIRES: {0})")]
    Requires(String),
    /// This condition of an `UNSUPPORTED` holds with this build.
    #[error("it does not run here (UNSUPPORTED: {0})")]
    Unsupported(String),
    /// lit would run no test of its folder with this build.
    #[error("lit.local.cfg marks its folder as unsupported in this build")]
    UnsupportedFolder,
    /// lit runs only the tests that require one of these features.
    #[error("lit runs only the tests that require {} here", .0.join(" or "))]
    Limited(Vec<String>),
    /// lit takes no file with this extension for a test.
    #[error("lit takes no `*{0}` file for a test here")]
    Suffix(String),
    /// opt lacks this back end, so its output may not be that of a full build.
    #[error("opt was built without the {0} target")]
    MissingTarget(String),
    /// The output of the RUN line on this line is needed for the checks, but its `%if` is false in this build.
    #[error("RUN line {0} is needed for its checks, and does not run here")]
    Dormant(usize),
    /// It has a header, but its RUN lines check something else.
    #[error("no RUN line is of the kind that its header names")]
    NoRunLine,
}
