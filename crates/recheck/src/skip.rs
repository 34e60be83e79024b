//! Why a test is left alone.

use recheck_checks::Skip;

const ANOTHER_BUILD: &str = "name a build that it supports with `--llvm-bin DIR`";

/// Why a test was left alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SkipReason {
    /// What its first line says, or lacks.
    #[error(transparent)]
    Header(Skip),
    /// lit would not run it with this build, because of this `REQUIRES` or `UNSUPPORTED`.
    #[error("it does not run here ({0})")]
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
        Some(match self {
            Self::Unsupported(condition) => match condition.strip_prefix("REQUIRES: ") {
                Some(name)
                    if name
                        .chars()
                        .all(|it| it.is_alphanumeric() || "-+=._".contains(it)) =>
                {
                    format!("if this build has the feature, say so with `--feature {name}`")
                }
                Some(_) => {
                    "if this build has those features, name each with `--feature NAME`".into()
                }
                None => ANOTHER_BUILD.into(),
            },
            Self::UnsupportedFolder => {
                "build what that file asks for, which is usually a target in LLVM_TARGETS_TO_BUILD, or name another build with `--llvm-bin DIR`"
                    .into()
            }
            Self::Suffix(_) => {
                "add the extension to `config.suffixes` in lit's configuration".into()
            }
            Self::MissingTarget(name) => format!("build LLVM with {name} among its targets"),
            Self::Dormant(_) => {
                "if this build has what its `%if` asks for, say so with `--feature NAME`".into()
            }
            Self::Limited(_) => ANOTHER_BUILD.into(),
Self::Header(_) | Self::NoRunLine => return None,
        })
    }
}
