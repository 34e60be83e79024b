//! Finds the program behind each name in a RUN line, once.

mod executable;
mod linkage;
mod tool;
mod warm;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex};

use recheck_base::lock;
use recheck_base::tool::{Trait, is_from_llvm, name as tool_name, with as tools_with};

use crate::cache::Cache;
use crate::error::Error;
use crate::runner::{Environment, Process, Runner};
use executable::Executable;
use warm::Warm;

pub use warm::Backlog;

pub use tool::Tool;

/// How LLVM's tools are started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Starts {
    /// As forks of a loaded copy, where that is safe and pays.
    Warm(Backlog),
    /// Always as new processes.
    Plain,
}

impl Default for Starts {
    fn default() -> Self {
        Self::Warm(Backlog::default())
    }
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

/// Where tools are sought, in the order of the fields, and what they run with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Search {
    /// The folders that the user named. They also win over a path that a command gives.
    pub named: Vec<PathBuf>,
    /// The folders that lit's configuration names.
    pub of_suite: Vec<PathBuf>,
    /// The folder of a build that was found.
    pub found: Option<PathBuf>,
    /// The tools' variables, among them `PATH`.
    pub environment: Environment,
    /// The major version that one of LLVM's tools must have if nobody chose it.
    pub llvm_version: Option<u32>,
}

/// A tool as it was found for some name.
#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) tool: Arc<Tool>,
    /// Whether the user, lit or the command chose this very program.
    pub(crate) is_chosen: bool,
}

/// A program as a command spells it, and the main tool.
type Query = (String, String);

/// The tools of one build of LLVM.
#[derive(Default)]
pub struct Toolbox {
    overrides: Vec<(String, ToolOverride)>,
    search: Search,
    starts: Starts,
    cache: Option<Cache>,
    by_query: Mutex<HashMap<Query, Option<Finding>>>,
    by_path: Mutex<HashMap<(String, PathBuf), Arc<Tool>>>,
}

impl Toolbox {
    /// Tools come from `overrides`, of which the last for a name wins, and then as `search` says.
    /// What is learnt about their files is kept in `cache`.
    pub fn new(
        overrides: Vec<(String, ToolOverride)>,
        search: Search,
        starts: Starts,
        cache: Option<Cache>,
    ) -> Self {
        Self {
            overrides,
            search,
            starts,
            cache,
            by_query: Mutex::default(),
            by_path: Mutex::default(),
        }
    }

    /// Where tools are sought.
    pub fn search(&self) -> &Search {
        &self.search
    }

    /// Whether the caller chose what runs for `name`.
    pub fn overrides(&self, name: &str) -> bool {
        self.override_for(name).is_some()
    }

    /// Finds a `program` by its name or path. LLVM's other tools are first sought beside `main`.
    pub(crate) fn find(&self, program: &str, main: &str) -> Result<Finding, Error> {
        let query = (program.to_owned(), main.to_owned());
        let known = lock(&self.by_query).get(&query).cloned();
        let finding = known.unwrap_or_else(|| {
            let finding = self.look_for(program, main);
            // A test may yet make the program that a path names.
            if finding.is_some() || !program.contains('/') {
                lock(&self.by_query).insert(query, finding.clone());
            }
            finding
        });
        finding.ok_or_else(|| match self.override_for(tool_name(program)) {
            Some(ToolOverride::Program(other)) => {
                Error::MissingTool(other.to_string_lossy().into_owned())
            }
            _ => Error::MissingTool(program.into()),
        })
    }

    /// Fails if the user named folders of tools, and the LLVM tool `program` would come from elsewhere.
    pub(crate) fn require_in_named_folder(&self, program: &str) -> Result<(), Error> {
        let name = tool_name(program);
        let is_exempt = !is_from_llvm(name) || self.overrides(name);
        match self.search.named.first() {
            Some(folder) if !is_exempt && self.in_named_folder(program).is_none() => {
                Err(Error::NotInFolder {
                    name: name.into(),
                    folder: folder.clone(),
                })
            }
            _ => Ok(()),
        }
    }

    /// The program to ask about the build under test. Only if there is no build is it one on `PATH`.
    pub(crate) fn reporter(&self) -> Option<String> {
        let programs = || {
            tools_with(Trait::Compiler)
                .filter(|name| !matches!(self.override_for(name), Some(ToolOverride::Runner(_))))
        };
        if let Some(name) = programs().find(|name| self.overrides(name)) {
            let beside = self.find(name, name).ok()?.tool.folders();
            let llc = first_in(&beside, "llc").filter(|_| !self.overrides("llc"));
            return Some(llc.map_or(name.to_string(), |path| path.to_string_lossy().into_owned()));
        }
        let mut homes = self.search.named.iter().chain(&self.search.found);
        let at_home = homes.find_map(|home| programs().find_map(|name| first_in([home], name)));
        let path = at_home.or_else(|| programs().find_map(|name| self.on_path(name)))?;
        Some(path.to_string_lossy().into_owned())
    }

    /// A program that comes with the build under test, or else is on `PATH`.
    pub fn companion(&self, name: &str) -> Option<PathBuf> {
        let reporter = self
            .reporter()
            .and_then(|program| self.find(&program, &program).ok());
        let beside = reporter
            .map(|finding| finding.tool.folders())
            .unwrap_or_default();
        first_in(self.search.named.iter().chain(&beside), name).or_else(|| self.on_path(name))
    }

    fn override_for(&self, name: &str) -> Option<&ToolOverride> {
        let mut latest_first = self.overrides.iter().rev();
        latest_first
            .find(|(overridden, _)| overridden == name)
            .map(|(_, with)| with)
    }

    fn look_for(&self, program: &str, main: &str) -> Option<Finding> {
        let name = tool_name(program);
        let (tool, is_chosen) = match self.override_for(name) {
            Some(ToolOverride::Runner(runner)) => {
                (Tool::new(name, Vec::new(), Arc::clone(runner), None), true)
            }
            Some(ToolOverride::Program(command)) => {
                let (path, leading_args) = split_command(command)?;
                (self.tool_at(name, &path, leading_args)?, true)
            }
            None => {
                let (path, is_chosen) = self.locate(program, main)?;
                (self.tool_at(name, &path, Vec::new())?, is_chosen)
            }
        };
        Some(Finding { tool, is_chosen })
    }

    /// The path of a program, and whether somebody chose it.
    fn locate(&self, program: &str, main: &str) -> Option<(PathBuf, bool)> {
        let is_llvm = is_from_llvm(tool_name(program));
        if program.contains('/') {
            let named = is_llvm.then(|| self.in_named_folder(program)).flatten();
            return Some((named.or_else(|| which::which(program).ok())?, true));
        }
        if is_llvm
            && program != main
            && let Ok(main) = self.find(main, main)
            && let Some(path) = first_in(&main.tool.folders(), program)
        {
            return Some((path, main.is_chosen));
        }
        match self
            .in_named_folder(program)
            .or_else(|| first_in(&self.search.of_suite, program))
        {
            Some(chosen) => Some((chosen, true)),
            None => Some((
                first_in(&self.search.found, program).or_else(|| self.on_path(program))?,
                false,
            )),
        }
    }

    fn in_named_folder(&self, program: &str) -> Option<PathBuf> {
        let file = Path::new(program).file_name()?.to_str()?;
        first_in(&self.search.named, file).or_else(|| first_in(&self.search.named, tool_name(file)))
    }

    fn on_path(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.search.environment.get("PATH"), ".").ok()
    }

    fn tool_at(&self, name: &str, path: &Path, leading_args: Vec<OsString>) -> Option<Arc<Tool>> {
        let path = path::absolute(path).ok()?;
        let mut by_path = lock(&self.by_path);
        let tool = by_path
            .entry((name.into(), path.clone()))
            .or_insert_with(|| {
                let environment = Arc::new(self.search.environment.clone());
                let executable = Arc::new(Executable::new(
                    path.clone(),
                    environment,
                    self.cache.clone(),
                ));
                let runner: Arc<dyn Runner> = if let Starts::Warm(backlog) = &self.starts
                    && is_from_llvm(name)
                {
                    Arc::new(Warm::new(name, backlog.clone(), Arc::clone(&executable)))
                } else {
                    Arc::new(Process(path))
                };
                Tool::new(name, leading_args, runner, Some(executable))
            });
        Some(Arc::clone(tool))
    }
}

fn first_in<'f>(folders: impl IntoIterator<Item = &'f PathBuf>, name: &str) -> Option<PathBuf> {
    folders
        .into_iter()
        .find_map(|folder| which::which(folder.join(name)).ok())
}

/// The program that a user names, and any arguments after it.
fn split_command(command: &OsStr) -> Option<(PathBuf, Vec<OsString>)> {
    if let Ok(path) = which::which(command) {
        return Some((path, Vec::new()));
    }
    let mut words = shlex::split(command.to_str()?)?
        .into_iter()
        .map(OsString::from);
    Some((which::which(words.next()?).ok()?, words.collect()))
}
