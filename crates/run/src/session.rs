//! Runs the commands of one test.
//!
//! `steps` decides what to run for a request, with `replay` for the lines that share files. `shell`
//! makes a `Call` of each stage. `reuse` answers it from memory or the cache, or has `launch` run it.

mod call;
mod clang;
mod comments;
mod features;
mod inputs;
mod launch;
mod longest_first;
mod quote;
mod replay;
mod reuse;
mod shell;
mod steps;
mod test_file;
mod writes;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::tool::{self, Trait};
use recheck_base::{Bytes, lock, pattern};

use crate::cache::{Cache, Key};
use crate::error::Error;
use crate::runner::{Cancel, Limits};
use crate::tools::{Tool, Toolbox};
use call::Call;
use replay::Replay;
use reuse::Memory;

pub use features::{BuildFacts, Features};
pub use test_file::TestFile;

/// What the commands of all tests share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where tools come from.
    pub tools: &'a Toolbox,
    /// Where their output is kept between runs.
    pub cache: Option<&'a Cache>,
    /// Bounds on each command.
    pub limits: Limits,
    /// Stops the work.
    pub cancel: &'a Cancel,
}

/// What a command or a pipeline printed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// Its output.
    pub stdout: Bytes,
    /// The error output that was not redirected.
    pub stderr: Bytes,
    /// The first failure that was passed over for lack of `pipefail`.
    ignored: Option<Error>,
}

/// How long the tool under test has run for one test, in seconds.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Effort {
    /// In all its commands together.
    pub total: f32,
    /// In the slowest one.
    pub longest: f32,
    /// How many commands there were.
    pub commands: usize,
}

/// The commands run for one test, over all its texts.
pub struct Session<'a> {
    context: Context<'a>,
    lit_folder: Option<&'a Path>,
    main_tool: Mutex<Arc<str>>,
    memory: Memory,
    /// What the steps that share no files have printed, for each text.
    lone_outputs: Mutex<HashMap<Key, Output>>,
    /// How far the other steps have got, in each private folder.
    replays: Mutex<HashMap<PathBuf, Arc<Mutex<Replay>>>>,
    build_facts: OnceLock<Option<BuildFacts>>,
    missing_target: OnceLock<&'static str>,
    transcript: Mutex<Vec<String>>,
    effort: Mutex<Effort>,
}

impl<'a> Session<'a> {
    /// A session that has run nothing.
    pub fn new(context: Context<'a>) -> Self {
        Self {
            context,
            lit_folder: None,
            main_tool: Mutex::new("llc".into()),
            memory: Memory::default(),
            lone_outputs: Mutex::default(),
            replays: Mutex::default(),
            build_facts: OnceLock::new(),
            missing_target: OnceLock::new(),
            transcript: Mutex::default(),
            effort: Mutex::default(),
        }
    }

    /// Names the folder in which lit runs the test, if that is not the test's own.
    ///
    /// Commands still write to a private folder. They can read this one, and Clang records it.
    #[must_use]
    pub fn with_lit_folder(mut self, folder: Option<&'a Path>) -> Self {
        self.lit_folder = folder;
        self
    }

    fn lit_folder<'t>(&'t self, test: &'t TestFile) -> &'t Path {
        self.lit_folder.unwrap_or(test.dir())
    }

    /// Settles on the tool under test, beside which LLVM's other tools are then sought.
    ///
    /// # Errors
    ///
    /// Fails as [`Self::tool`] does, or with [`Error::NotInFolder`].
    pub fn choose_main_tool(&self, program: &str) -> Result<Arc<Tool>, Error> {
        self.context.tools.require_in_named_folder(program)?;
        *lock(&self.main_tool) = program.into();
        self.tool(program)
    }

    /// The name or path of the tool under test. It is llc at first.
    pub fn main_tool(&self) -> Arc<str> {
        lock(&self.main_tool).clone()
    }

    /// Finds a tool by its name or its path.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::MissingTool`] or [`Error::WrongVersion`].
    pub fn tool(&self, program: &str) -> Result<Arc<Tool>, Error> {
        let (tools, main) = (self.context.tools, self.main_tool());
        let finding = tools
            .find(program, &main)
            .inspect_err(|_| self.memory.depend_on_unknown())?;
        let tool = finding.tool;
        if self.context.cache.is_some() {
            self.memory.depend_on_tool(program, &main, &tool);
        }
        if let (Some(wanted), Some(path)) = (tools.search().llvm_version, tool.path())
            && !finding.is_chosen
            && tool.row.has(Trait::FromLlvm)
            && !tool.row.has(Trait::Unversioned)
            && let Some(found) = self.llvm_version(&tool).filter(|&found| found != wanted)
        {
            return Err(Error::WrongVersion {
                tool: path.into(),
                found,
                wanted,
            });
        }
        Ok(tool)
    }

    /// The major version of LLVM that a program reports.
    pub fn llvm_version(&self, tool: &Tool) -> Option<u32> {
        tool.path()?;
        *tool
            .version
            .get_or_init(|| llvm_version_in(&self.query(tool, &["--version"]).ok()?.stdout))
    }

    /// Asks a tool about itself.
    fn query(&self, tool: &Tool, args: &[&str]) -> Result<Output, Error> {
        let no_test = TestFile::new("/no-test".into(), Bytes::default(), None);
        self.call(&Call::plain(&no_test, tool, args))
    }

    /// The back end that opt has lacked in some command. It then prints what no full build would.
    pub fn missing_target(&self) -> Option<&'static str> {
        self.missing_target.get().copied()
    }

    /// How long the tool under test has run. What came from the cache does not count.
    pub fn effort(&self) -> Effort {
        *lock(&self.effort)
    }

    fn add_effort(&self, tool: &Tool, time: Duration) {
        if tool.name == tool::name(&self.main_tool()) {
            let mut effort = lock(&self.effort);
            effort.commands += 1;
            effort.total += time.as_secs_f32();
            effort.longest = effort.longest.max(time.as_secs_f32());
        }
    }

    /// A line for a shell that runs the pipeline `command` again, after those that made its temporary files.
    pub fn with_preparation(&self, test: &TestFile, command: &str) -> String {
        let folder = test.scratch().map(Path::as_os_str).unwrap_or_default();
        let uses_folder = |command: &str| command.contains(&*folder.to_string_lossy());
        if folder.is_empty() || !uses_folder(command) {
            return command.into();
        }
        let earlier = self
            .transcript()
            .into_iter()
            .take_while(|other| other != command);
        let start = format!("mkdir -p {}", quote::word(folder));
        [start]
            .into_iter()
            .chain(earlier.filter(|other| uses_folder(other)))
            .chain([command.into()])
            .join(" && ")
    }

    /// The pipelines so far, each once, quoted for a shell.
    pub fn transcript(&self) -> Vec<String> {
        lock(&self.transcript).iter().unique().cloned().collect()
    }
}

/// The major version of LLVM in what a tool prints for `--version`. A vendor's own number, as in
/// `Acme toolchain version 3.1` or `Apple clang version 17.0.0`, is not LLVM's.
fn llvm_version_in(banner: &[u8]) -> Option<u32> {
    if banner.starts_with(b"Apple ") {
        return None;
    }
    let stated = [
        pattern!(r"\bLLVM version (\d+)"),
        pattern!(r"\b[cf]lang version (\d+)"),
    ];
    let found = stated.iter().find_map(|pattern| pattern.captures(banner))?;
    found[1].to_str().ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::llvm_version_in;

    #[test]
    fn only_llvms_own_version_is_taken() {
        for (banner, version) in [
            ("Debian LLVM version 23.1.4\n  Optimized build.", Some(23)),
            (
                "LLVM (http://llvm.org/):\n  LLVM version 24.0.0git",
                Some(24),
            ),
            ("Debian clang version 22.1.8 (1)", Some(22)),
            (
                "Acme toolchain version 30.1\n  LLVM version 22.1.0",
                Some(22),
            ),
            ("toy-opt version 30.1", None),
            ("Apple clang version 26.0.0", None),
        ] {
            assert_eq!(llvm_version_in(banner.as_bytes()), version, "{banner}");
        }
    }
}
