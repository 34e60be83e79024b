//! What all tests share, and what the commands of one test run with: its project, its tools and the cache.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use recheck_checks::{Plan, Release};
use recheck_run::{
    Cache, Feature, Features, Key, Script, Search, Session, Stamp, TestFile, Toolbox,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Fault;
use crate::project::{Project, Projects, Setup};
use crate::schedule::Timings;
use crate::settings::{Policy, Settings};
use crate::{ErrorKind, SkipReason};

/// What all tests share.
pub(crate) struct Workspace {
    pub(crate) settings: Settings,
    pub(crate) projects: Arc<Projects>,
    /// This build and these settings, if an unchanged test may be remembered for them.
    identity: Option<Key>,
    first_release: OnceLock<Release>,
    pub(crate) timings: Timings,
}

impl Workspace {
    pub(crate) fn new(settings: Settings, cache: Option<Cache>) -> Self {
        let build = std::env::current_exe().and_then(|program| Stamp::of(&program));
        let identity = build
            .ok()
            .filter(|_| cache.is_some() && !settings.keeps_commands)
            .map(|build| Key::of(&(build, &settings.policy)));
        Self {
            projects: Arc::new(Projects::new(settings.clone(), cache)),
            settings,
            identity,
            first_release: OnceLock::new(),
            timings: Timings::default(),
        }
    }

    /// The absolute path by which lit would know a test: the real one of its folder, and its own name.
    /// A link that leads into another checkout or suite stands for the test there.
    pub(crate) fn locate(&self, path: &Path) -> Result<PathBuf, ErrorKind> {
        let path = std::path::absolute(path).map_err(ErrorKind::io("find the test"))?;
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let path = in_real_folder().unwrap_or(path);
        let Some(target) = path
            .is_symlink()
            .then(|| path.canonicalize().ok())
            .flatten()
        else {
            return Ok(path);
        };
        let (here, there) = (self.project(&path)?, self.project(&target)?);
        let is_elsewhere = there.home() != here.home() && there.home().iter().any(Option::is_some);
        Ok(if is_elsewhere { target } else { path })
    }

    /// The project of the test at the absolute `path`. It runs nothing.
    pub(crate) fn project(&self, path: &Path) -> Result<Arc<Project>, ErrorKind> {
        self.projects.of(path.parent().unwrap_or(path))
    }

    /// Hands `work` the context of the test at the absolute `path`.
    pub(crate) fn with_test<T>(
        &self,
        path: &Path,
        work: impl FnOnce(&TestContext<'_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let setup = self.projects.setup(path.parent().unwrap_or(path))?;
        let test = TestContext::new(self, &setup, &setup.tools);
        let result = work(&test);
        self.timings.add(path, test.session.effort());
        result
    }
}

/// One test, through all the texts that are tried for it.
pub(crate) struct TestContext<'a> {
    workspace: &'a Workspace,
    setup: &'a Setup,
    pub(crate) project: &'a Project,
    pub(crate) tools: &'a Toolbox,
    pub(crate) session: Session<'a>,
}

impl<'a> TestContext<'a> {
    /// The same test in the same suite, with a session of its own. It has the tools of `projects`, if given.
    pub(crate) fn with_other_tools<T>(
        &self,
        projects: Option<&Projects>,
        work: impl FnOnce(&TestContext<'_>) -> T,
    ) -> T {
        let other = projects.map(|projects| {
            let search = Search {
                named: projects.settings.folders.clone(),
                ..self.tools.search().clone()
            };
            projects.toolbox(search)
        });
        let tools = other.as_deref().unwrap_or(self.tools);
        work(&TestContext::new(self.workspace, self.setup, tools))
    }

    fn new(workspace: &'a Workspace, setup: &'a Setup, tools: &'a Toolbox) -> Self {
        let session = Session::new(workspace.projects.context(tools))
            .with_lit_folder(setup.lit_folder.as_deref());
        Self {
            workspace,
            setup,
            project: &setup.project,
            tools,
            session,
        }
    }

    /// The release whose scripts to follow, if the user or the project says, and which of them does.
    pub(crate) fn stated_release(&self) -> Option<(Release, &'static str)> {
        let stated = [
            (self.policy().llvm_release, "as asked"),
            (self.project.llvm_release, "as recheck.toml says"),
            (self.project.llvm_version, "as the checkout says"),
        ];
        stated
            .into_iter()
            .find_map(|(major, origin)| Some((Release::serving(major?), origin)))
    }
    pub(crate) fn settings(&self) -> &'a Settings {
        &self.workspace.settings
    }

    pub(crate) fn policy(&self) -> &'a Policy {
        &self.settings().policy
    }

    pub(crate) fn features(&self) -> Features<'_> {
        match &self.setup.config {
            Some(config) if config.suite.is_some() && !config.lacks_features => {
                Features::exactly(&self.setup.features)
            }
            _ => Features::with_built_in(&self.setup.features, &self.session),
        }
    }

    /// Reads a test's directives as lit would here.
    pub(crate) fn parse(&self, test: &TestFile) -> Script {
        let has = |feature: Feature<'_>| self.features().has(feature);
        let mut script = Script::parse(test.text(), &self.setup.substitutions, &has);
        if self
            .setup
            .config
            .as_ref()
            .is_some_and(|config| !config.pipefail)
        {
            script.turn_off_pipefail();
        }
        script
    }

    /// Why lit would not run a test.
    pub(crate) fn reason_to_skip(&self, test: &TestFile, script: &Script) -> Option<SkipReason> {
        let unmet = || {
            let has = |feature: Feature<'_>| self.features().has(feature);
            let required = script.unmet_requirement(&has).map(SkipReason::Requires);
            required.or_else(|| script.unsupported_for(&has).map(SkipReason::Unsupported))
        };
        let Some(config) = &self.setup.config else {
            return unmet();
        };
        let suffix = test
            .path()
            .extension()
            .map_or_default(|extension| format!(".{}", extension.display()));
        let is_outside_limits = || {
            let limits = &config.limit_to_features;
            let others = self
                .setup
                .features
                .iter()
                .filter(|feature| !limits.contains(feature));
            !limits.is_empty()
                && script
                    .unmet_requirement(&|feature| feature.is_among(others.clone()))
                    .is_none()
        };
        if config.is_unsupported {
            Some(SkipReason::UnsupportedFolder)
        } else if config.suite.is_some()
            && !config.suffixes.is_empty()
            && !config.suffixes.contains(&suffix)
        {
            Some(SkipReason::Suffix(suffix))
        } else {
            unmet().or_else(|| {
                is_outside_limits().then(|| SkipReason::Limited(config.limit_to_features.clone()))
            })
        }
    }

    /// Why what the test's commands have printed so far is not to be trusted.
    pub(crate) fn reason_to_distrust(&self) -> Option<SkipReason> {
        self.session
            .missing_target()
            .map(|name| SkipReason::MissingTarget(name.into()))
    }

    /// Covers all that decides a test's outcome, but for what its commands read.
    fn key(&self, test: &TestFile) -> Option<Key> {
        Some(Key::of(&(
            self.workspace.identity?,
            self.setup.key,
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
        self.setup.note.iter().cloned().collect()
    }

    /// Settles on the program whose output is checked.
    pub(crate) fn find_tool(
        &self,
        plan: &Plan<'_>,
        script: &Script,
    ) -> Result<Option<PathBuf>, Fault> {
        let name = if self.tools.overrides(plan.usual_tool()) {
            plan.usual_tool()
        } else {
            plan.tool()
        };
        self.choose_tool(name, script)
    }

    /// Settles on the program with this `name` as the tool under test, and gives its path.
    pub(crate) fn choose_tool(
        &self,
        name: &str,
        script: &Script,
    ) -> Result<Option<PathBuf>, Fault> {
        let mut stages = script.steps.iter().flat_map(|step| &step.stages);
        let program = stages
            .find(|stage| stage.program.is(name))
            .map(|stage| stage.spelled_program());
        let program = match program {
            // Only a run can tell the path of a program that lies beside the test, or that it makes.
            Some(word) if word.literal().is_none() && !self.tools.overrides(name) => {
                return Ok(None);
            }
            Some(word) if !self.tools.overrides(name) => word.to_string(),
            _ => name.into(),
        };
        let tool = self
            .session
            .choose_main_tool(&program)
            .map_err(ErrorKind::Run)?;
        Ok(tool.path().map(PathBuf::from))
    }

    /// The release of the first tool that was asked, which is likely that of this test's too.
    pub(crate) fn likely_release(&self) -> Release {
        self.workspace
            .first_release
            .get()
            .copied()
            .unwrap_or_default()
    }

    /// The release of LLVM that the tool under test reports.
    ///
    /// Asking takes as long as a small test, so until one tool has answered this also does `meanwhile`.
    pub(crate) fn release_of_tool(&self, meanwhile: impl FnOnce() + Send) -> Option<Release> {
        let tool = self.session.tool(&self.session.main_tool()).ok()?;
        let ask = || self.session.llvm_version(&tool).map(Release::serving);
        let first = &self.workspace.first_release;
        let release = match first.get() {
            Some(_) => ask(),
            None => rayon::join(meanwhile, ask).1,
        };
        first.get_or_init(|| release.unwrap_or_default());
        release
    }
}
