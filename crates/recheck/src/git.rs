//! Asks the `git` program about a repository, so that the user's own settings apply.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use bstr::ByteSlice;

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
}

impl Git {
    pub(crate) fn in_folder(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// A command that leaves the index alone, and whose status and output are the caller's to judge.
    pub(crate) fn command(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> duct::Expression {
        duct::cmd("git", args)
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
