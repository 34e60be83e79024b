//! What the caller has chosen, resolved once.

use std::path::PathBuf;

use recheck_checks::{PrefixGoal, Request};
use recheck_run::{Cancel, Limits, Starts, ToolOverride};

/// The settings that decide what is written.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Policy {
    pub(crate) request: Request,
    /// The major version of LLVM whose scripts to follow, whatever else says.
    pub(crate) llvm_release: Option<u32>,
    /// lit's features that hold, besides those found out.
    pub(crate) features: Vec<String>,
    pub(crate) prefixes: Option<PrefixGoal>,
    pub(crate) skips_verifying: bool,
    pub(crate) accepts_loss: bool,
    pub(crate) is_for_failing_only: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) policy: Policy,
    pub(crate) overrides: Vec<(String, ToolOverride)>,
    /// The folders of tools that the caller named.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) starts: Starts,
    pub(crate) limits: Limits,
    pub(crate) cancel: Cancel,
    pub(crate) jobs: usize,
    /// Whether outcomes say how they came about.
    pub(crate) keeps_commands: bool,
}
