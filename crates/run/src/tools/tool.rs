//! A name in RUN lines, and what runs for it.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use recheck_base::lock;
use recheck_base::tool::{self, is_from_llvm};

use super::executable::Executable;
use crate::cache::Key;
use crate::error::Error;
use crate::runner::{Command, Exit, Runner};

/// A name in RUN lines, and what runs for it.
pub struct Tool {
    pub(crate) name: String,
    /// What is known of programs with that name.
    pub(crate) row: &'static tool::Profile,
    pub(crate) leading_args: Vec<OsString>,
    runner: Arc<dyn Runner>,
    executable: Option<Arc<Executable>>,
    /// Covers the leading arguments and the environment.
    setting: Key,
    /// The major version of LLVM that it reports, once it has been asked.
    pub(crate) version: OnceLock<Option<u32>>,
    headers: Mutex<Option<OsString>>,
}

impl Tool {
    pub(super) fn new(
        name: &str,
        leading_args: Vec<OsString>,
        runner: Arc<dyn Runner>,
        executable: Option<Arc<Executable>>,
    ) -> Arc<Self> {
        let environment = executable
            .as_ref()
            .map(|executable| executable.environment().key());
        Arc::new(Self {
            name: name.into(),
            row: tool::named(name),
            setting: Key::of(&(&leading_args, environment)),
            leading_args,
            runner,
            executable,
            version: OnceLock::new(),
            headers: Mutex::default(),
        })
    }

    /// The program, unless a caller's runner stands in for it.
    pub fn path(&self) -> Option<&Path> {
        self.executable.as_deref().map(Executable::path)
    }

    pub(crate) fn run(&self, command: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        let started = Instant::now();
        let exit = self.runner.run(command, stdout)?;
        if let Some(executable) = &self.executable {
            executable.credit(started.elapsed());
        }
        Ok(exit)
    }

    /// The folder of the tool's own headers, which `ask` finds the first time.
    pub(crate) fn headers(
        &self,
        ask: impl FnOnce() -> Result<OsString, Error>,
    ) -> Result<OsString, Error> {
        let mut headers = lock(&self.headers);
        let folder = headers.take().map_or_else(ask, Ok)?;
        Ok(headers.insert(folder).clone())
    }

    /// Changes whenever the tool may behave differently. `None` if that cannot be known.
    pub(crate) fn identity(&self) -> Option<Key> {
        let build = self.executable.as_ref()?.inspect()?;
        // A system utility such as sed can start programs too, but is only cached when told not to.
        (!build.nature.may_be_wrapper || !is_from_llvm(&self.name))
            .then(|| Key::of(&(build.identity(), self.setting)))
    }

    /// The folder that it was found in, and the one that it really lies in.
    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let real = self.path().and_then(|path| fs::canonicalize(path).ok());
        let paths = [self.path(), real.as_deref()].into_iter().flatten();
        paths.filter_map(Path::parent).map(PathBuf::from).collect()
    }
}
