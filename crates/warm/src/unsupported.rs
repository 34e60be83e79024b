//! The client on systems without the preloaded library: no server ever starts.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use crate::Preparation;

/// A program that waits before `main`. None exists on this system.
pub enum Server {}

/// A running command. None exists on this system.
pub struct Fork<'s>(&'s Server);

impl Server {
    /// Fails, as this system is not supported.
    pub fn start<'v>(
        _: &Path,
        _: impl IntoIterator<Item = (&'v OsStr, &'v OsStr)>,
        _: Preparation,
    ) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Buffers the error output of each fork.
    pub fn buffer_stderr(&mut self) {}

    /// Starts a command.
    pub fn fork(&self, _: &[OsString], _: &Path, _: [BorrowedFd<'_>; 3]) -> io::Result<Fork<'_>> {
        match *self {}
    }
}

impl Fork<'_> {
    /// The process ID.
    pub fn id(&self) -> u32 {
        match *self.0 {}
    }

    /// Waits for the command to end.
    pub fn wait(&mut self, _: Duration) -> io::Result<Option<ExitStatus>> {
        match *self.0 {}
    }
}
