//! Asks the `git` program about a repository, so that the user's own settings apply.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::system::variable;

/// Why git gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GitError {
    /// It could not be started.
    #[error("cannot run git: {0}")]
    Start(#[source] io::Error),
    /// It failed, with this message.
    #[error("git says: {0}")]
    Refused(String),
}

/// git, as run in one folder.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    dir: PathBuf,
    /// The variables to set or, with `None`, to unset.
    variables: Vec<(&'static str, Option<PathBuf>)>,
}

impl Git {
    /// git gives a hook `GIT_DIR` and `GIT_INDEX_FILE`, which hold only in the folder where that starts.
    /// With `GIT_DIR` alone, git would take any folder for the top of the work tree.
    pub(crate) fn in_folder(dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        let absolute = |name| std::path::absolute(variable(name)?).ok();
        let variables = match absolute("GIT_WORK_TREE") {
            None if top_of_repository(&dir).is_some() => {
                let is_own = top_of_repository(&dir) == top_of_repository(Path::new("."));
                let index = variable("GIT_INDEX_FILE")
                    .filter(|_| is_own)
                    .map(PathBuf::from);
                vec![("GIT_DIR", None), ("GIT_INDEX_FILE", index)]
            }
            tree => vec![("GIT_DIR", absolute("GIT_DIR")), ("GIT_WORK_TREE", tree)],
        };
        Self { dir, variables }
    }

    /// A command that leaves the index alone, and whose status and output are the caller's to judge.
    pub(crate) fn command(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> duct::Expression {
        let set = |command: duct::Expression, (name, value): &(&str, Option<PathBuf>)| match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
        self.variables
            .iter()
            .fold(duct::cmd("git", args), set)
            .dir(&self.dir)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdout_capture()
            .stderr_capture()
            .unchecked()
    }

    /// What a command prints for `input`.
    pub(crate) fn output(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        input: impl Into<Vec<u8>>,
    ) -> Result<Vec<u8>, GitError> {
        let command = self.command(args).stdin_bytes(input);
        let output = command.run().map_err(GitError::Start)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let message = output.stderr.lines().next().unwrap_or_default();
        let message = message.trim_prefix(b"fatal: ");
        Err(GitError::Refused(message.to_str_lossy().into()))
    }
}

/// The real path of the nearest folder at or above `dir` that has a `.git`. It starts no process.
pub fn top_of_repository(dir: &Path) -> Option<PathBuf> {
    let real = dir.canonicalize().ok()?;
    real.ancestors()
        .find(|folder| folder.join(".git").exists())
        .map(PathBuf::from)
}
