//! What the commands of one test run with: its project, its tools and the cache.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use recheck_checks::Plan;
use recheck_run::{Cache, Context, Features, Key, Session, Stage, Stamp, TestFile, Toolbox};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Fault;
use crate::project::{Project, Projects};
use crate::settings::{Policy, Settings};
use crate::{ErrorKind, lock};

/// What all tests share.
pub(crate) struct Workshop {
    pub(crate) settings: Settings,
    pub(crate) projects: Arc<Projects>,
    cache: Option<Cache>,
    /// This build and these settings, if an unchanged test may be remembered for them.
    identity: Option<Key>,
}

impl Workshop {
    pub(crate) fn new(settings: Settings, cache: Option<Cache>) -> Self {
        let build = std::env::current_exe().and_then(|program| Stamp::of(&program));
        let identity = build
            .ok()
            .filter(|_| cache.is_some() && !settings.keeps_commands)
            .map(|build| Key::of(&(build, &settings.policy)));
        Self {
            settings,
            projects: Arc::default(),
            cache,
            identity,
        }
    }

    /// The project of the test at the absolute `path`. It runs nothing.
    pub(crate) fn project(&self, path: &Path) -> Result<Arc<Project>, ErrorKind> {
        self.projects.of(path.parent().unwrap_or(path))
    }

    /// Hands `work` the bench for the test at the absolute `path`.
    pub(crate) fn with_bench<T>(
        &self,
        path: &Path,
        work: impl FnOnce(Workbench<'_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let project = self.project(path)?;
        let tools = self.projects.toolbox(&project, &self.settings)?;
        let session = Session::new(Context {
            tools: &tools,
            cache: self.cache.as_ref(),
            limits: self.settings.limits,
            cancel: &self.settings.cancel,
        });
        work(Workbench {
            workshop: self,
            project: &project,
            tools: &tools,
            session: &session,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Workbench<'a> {
    workshop: &'a Workshop,
    pub(crate) project: &'a Project,
    pub(crate) tools: &'a Toolbox,
    pub(crate) session: &'a Session<'a>,
}

impl<'a> Workbench<'a> {
    pub(crate) fn settings(&self) -> &'a Settings {
        &self.workshop.settings
    }

    pub(crate) fn policy(&self) -> &'a Policy {
        &self.settings().policy
    }

    pub(crate) fn features<'v>(&'v self, test: &'v TestFile) -> Features<'v> {
        Features::new(self.session, test, &self.project.features)
    }

    /// Covers all that decides a test's outcome, but for what its commands read.
    fn key(&self, test: &TestFile) -> Option<Key> {
        let project = self.project;
        Some(Key::of(&(
            self.workshop.identity?,
            &project.substitutions,
            &project.features,
            (project.llvm_version, project.llvm_release),
            project.chosen_folders(self.settings()),
            test.path(),
            test.text(),
        )))
    }

    /// What an earlier run remembered of this very test, if it still holds.
    pub(crate) fn recall<T: DeserializeOwned>(&self, test: &TestFile) -> Option<T> {
        self.session.recall(self.key(test)?)
    }

    pub(crate) fn remember(&self, test: &TestFile, value: &impl Serialize) {
        if let Some(key) = self.key(test) {
            self.session.remember(key, value);
        }
    }

    /// How the test's suite and tools were found, for a user who asks.
    pub(crate) fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    fn tool_under_test<'p>(&self, plan: &'p Plan<'_>) -> &'p str {
        if self.tools.overrides(plan.usual_tool()) {
            plan.usual_tool()
        } else {
            plan.tool()
        }
    }

    /// Settles on the program whose output is checked.
    pub(crate) fn find_tool(
        &self,
        plan: &Plan<'_>,
        test: &TestFile,
    ) -> Result<Option<PathBuf>, Fault> {
        let name = self.tool_under_test(plan);
        self.session.set_main_tool(name);
        let tool = self.session.tool(name).map_err(ErrorKind::Run)?;
        let Some(path) = tool.path() else {
            return Ok(None);
        };

        let folders = self.project.chosen_folders(self.settings());
        let is_chosen = self.tools.overrides(name)
            || folders.iter().any(|folder| path.parent() == Some(folder));
        if let Some(wanted) = self.project.llvm_version
            && !is_chosen
            && name == plan.usual_tool()
            && let Some(found) = self.llvm_version_of_tool(plan, test)
            && found != wanted
        {
            let tool = path.into();
            return Err(ErrorKind::WrongVersion {
                tool,
                found,
                wanted,
            }
            .into());
        }
        Ok(Some(path.into()))
    }

    /// The major version of LLVM that the tool under test reports.
    pub(crate) fn llvm_version_of_tool(&self, plan: &Plan<'_>, test: &TestFile) -> Option<u32> {
        let name = self.tool_under_test(plan);
        let tool = self.session.tool(name).ok()?;
        let ask = || {
            let stages = [Stage::new(name, &["--version"])];
            let output = self.session.run(test, &stages, None).ok()?;
            let (_, number) = str::from_utf8(&output.stdout)
                .ok()?
                .split_once(" version ")?;
            number.split('.').next()?.parse().ok()
        };
        *lock(&self.workshop.projects.tool_versions)
            .entry(tool.path()?.into())
            .or_insert_with(ask)
    }
}
