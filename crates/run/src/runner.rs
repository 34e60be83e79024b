//! The one interface through which every command runs.

mod environment;
mod process;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use environment::Environment;
pub(crate) use environment::PER_TERMINAL;
pub(crate) use process::{Child, Pipes, Process, TICK, supervise};

use crate::error::Error;
use crate::lit::Restriction;

/// Runs the commands of one tool: as processes, as forks of a warm one, or in any way that a caller likes.
pub trait Runner: Send + Sync {
    /// Runs `command` to its end, and writes its output to `stdout`.
    ///
    /// # Errors
    ///
    /// Fails if the command could not run to its end. A status other than 0 is not an error.
    fn run(&self, command: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error>;
}

/// One run of a tool, with every substitution made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Command<'a> {
    /// The tool's name in RUN lines.
    pub name: &'a str,
    /// Its arguments.
    pub args: &'a [OsString],
    /// The variables that it starts from.
    pub base_env: &'a Environment,
    /// Variables to set or, with `None`, to unset.
    pub env: &'a [(String, Option<OsString>)],
    /// What `umask` and `ulimit` have set.
    pub restrictions: &'a [Restriction],
    /// Its working directory.
    pub dir: &'a Path,
    /// Its input.
    pub stdin: &'a [u8],
    /// Where its error output belongs.
    pub stderr: Stderr,
    /// When to stop it.
    pub limits: Limits,
    /// Set when its result is no longer wanted.
    pub cancel: &'a Cancel,
}

/// Where a command's error output belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stderr {
    /// In [`Exit::stderr`].
    Separate,
    /// In its output, as by `2>&1`.
    Merged,
}

/// How a command ended.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    /// Its status. The default is success.
    pub status: ExitStatus,
    /// Its error output, unless that was merged.
    pub stderr: Vec<u8>,
}

/// Bounds on one command.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long it may run. The default is 30 minutes.
    pub time: Duration,
    /// How many bytes it may print. The default is 512 MiB.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30 * 60),
            output: 512 << 20,
        }
    }
}

/// A flag that stops work in progress. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Kills the commands that are running, and fails all later work.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}
