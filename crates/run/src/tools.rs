//! Finds the program behind each name in a RUN line, once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::executable::Executable;
use crate::runner::{Process, Warm};
use crate::{Error, Key, Runner, lock};

/// How LLVM's tools are started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Starts {
    /// As forks of a loaded tool, wherever that is equivalent and pays.
    #[default]
    Warm,
    /// Always as new processes.
    Plain,
}

/// What runs in place of a tool.
#[derive(Clone)]
pub enum ToolOverride {
    /// A path, a name on `PATH`, or either followed by arguments as in a shell.
    Program(OsString),
    /// A caller's own runner. Its output is never cached.
    Runner(Arc<dyn Runner>),
}

impl fmt::Debug for ToolOverride {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(program) => program.fmt(f),
            Self::Runner(_) => f.write_str("Runner"),
        }
    }
}

/// A name in RUN lines, and what runs for it.
pub struct Tool {
    pub(crate) name: String,
    pub(crate) leading_args: Vec<OsString>,
    pub(crate) runner: Arc<dyn Runner>,
    executable: Option<Arc<Executable>>,
    headers: Mutex<Option<OsString>>,
}

impl Tool {
    fn new(
        name: &str,
        args: Vec<OsString>,
        runner: Arc<dyn Runner>,
        executable: Option<Arc<Executable>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            leading_args: args,
            runner,
            executable,
            headers: Mutex::default(),
        })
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

    /// The program, unless a caller's runner stands in for it.
    pub fn path(&self) -> Option<&Path> {
        self.executable.as_deref().map(Executable::path)
    }

    /// Changes whenever the tool may behave differently. `None` if that cannot be known.
    pub(crate) fn identity(&self) -> Option<Key> {
        let build = self.executable.as_ref()?.inspect()?;
        // A system utility such as sed can start programs too, but is only cached when told not to.
        (!build.may_be_wrapper || !is_part_of_llvm(&self.name))
            .then(|| Key::of(&(build.key, &self.leading_args)))
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let paths = self
            .path()
            .into_iter()
            .flat_map(|path| [Some(path.into()), fs::canonicalize(path).ok()]);
        paths
            .flatten()
            .filter_map(|path: PathBuf| path.parent().map(Path::to_path_buf))
    }
}

fn is_part_of_llvm(name: &str) -> bool {
    name.starts_with("llvm-")
        || ["llc", "opt", "clang", "FileCheck", "split-file", "count"].contains(&name)
}

/// The name of a tool, and that of the main tool.
type Query = (String, String);

/// The tools of one build of LLVM.
#[derive(Default)]
pub struct Toolbox {
    overrides: Vec<(String, ToolOverride)>,
    folders: Vec<PathBuf>,
    starts: Starts,
    by_name: Mutex<HashMap<Query, Option<Arc<Tool>>>>,
    by_path: Mutex<HashMap<(String, PathBuf), Arc<Tool>>>,
}

impl Toolbox {
    /// Tools come from `overrides`, of which the last for a name wins, then from `folders`, then `PATH`.
    pub fn new(
        overrides: Vec<(String, ToolOverride)>,
        folders: Vec<PathBuf>,
        starts: Starts,
    ) -> Self {
        Self {
            overrides,
            folders,
            starts,
            ..Self::default()
        }
    }

    /// Finds `name`. LLVM's other tools are first sought beside the one named `main`.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::MissingTool`].
    pub fn find(&self, name: &str, main: &str) -> Result<Arc<Tool>, Error> {
        let key = (name.to_owned(), main.to_owned());
        let known = lock(&self.by_name).get(&key).cloned();
        let tool = known.unwrap_or_else(|| {
            let tool = self.search(name, main);
            lock(&self.by_name).entry(key).or_insert(tool).clone()
        });
        tool.ok_or_else(|| match self.override_for(name) {
            Some(ToolOverride::Program(program)) => {
                Error::MissingTool(program.to_string_lossy().into_owned())
            }
            _ => Error::MissingTool(name.into()),
        })
    }

    /// Whether the caller chose what runs for `name`.
    pub fn overrides(&self, name: &str) -> bool {
        self.override_for(name).is_some()
    }

    fn override_for(&self, name: &str) -> Option<&ToolOverride> {
        self.overrides
            .iter()
            .rev()
            .find(|(overridden, _)| overridden == name)
            .map(|(_, with)| with)
    }

    fn search(&self, name: &str, main: &str) -> Option<Arc<Tool>> {
        let (path, leading_args) = match self.override_for(name) {
            Some(ToolOverride::Runner(runner)) => {
                return Some(Tool::new(name, Vec::new(), Arc::clone(runner), None));
            }
            Some(ToolOverride::Program(program)) => match which::which(program) {
                Ok(path) => (path, Vec::new()),
                Err(_) => {
                    let mut words = shlex::split(program.to_str()?)?
                        .into_iter()
                        .map(OsString::from);
                    (which::which(words.next()?).ok()?, words.collect())
                }
            },
            None => {
                let main = (name != main && is_part_of_llvm(name))
                    .then(|| self.find(main, main).ok())
                    .flatten();
                let folders = main
                    .iter()
                    .flat_map(|main| main.folders())
                    .chain(self.folders.iter().cloned());
                let mut candidates = folders.map(|folder| folder.join(name)).chain([name.into()]);
                (
                    candidates.find_map(|candidate| which::which(candidate).ok())?,
                    Vec::new(),
                )
            }
        };

        let path = path::absolute(path).ok()?;
        let mut by_path = lock(&self.by_path);
        let tool = by_path
            .entry((name.into(), path.clone()))
            .or_insert_with(|| {
                let executable = Arc::new(Executable::new(path.clone()));
                let runner: Arc<dyn Runner> =
                    if self.starts == Starts::Warm && is_part_of_llvm(name) {
                        Arc::new(Warm::new(Arc::clone(&executable)))
                    } else {
                        Arc::new(Process(path))
                    };
                Tool::new(name, leading_args, runner, Some(executable))
            });
        Some(Arc::clone(tool))
    }
}
