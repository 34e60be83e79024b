//! What the tests of one folder run with: lit's answer where it has one, and the user's settings over it.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recheck_run::{
    ConfigError, Environment, FolderConfig, Key, Lit, Root, Search, Session, Substitutions, Suite,
    Toolbox,
};

use super::build::{self, Build};
use super::folder::trusted;
use super::{Project, Projects};
use crate::ErrorKind;

/// Where LLVM's sources have lit's package.
const LIT_PACKAGE: &str = "llvm/utils/lit";

pub(crate) struct Setup {
    pub(crate) project: Arc<Project>,
    /// What lit says, or what its local configurations say without it.
    pub(crate) config: Option<Arc<FolderConfig>>,
    pub(crate) tools: Arc<Toolbox>,
    pub(crate) substitutions: Substitutions,
    /// Those of the configuration, and the user's.
    pub(crate) features: Vec<String>,
    /// Where lit runs the tests.
    pub(crate) lit_folder: Option<PathBuf>,
    /// How all this was found, for a user who asks.
    pub(crate) note: Option<String>,
    /// Covers all of it that bears on a test's outcome.
    pub(crate) key: Key,
}

impl Setup {
    pub(super) fn new(projects: &Projects, project: Arc<Project>) -> Result<Self, ErrorKind> {
        let build = build::choose(projects, &project)?;
        let mut search = search(projects, &project, build.as_ref())?;
        let (config, note) = if project.has_lit_config() {
            let tools = projects.toolbox(search.clone());
            Inquiry {
                projects,
                project: &project,
                build: build.as_ref(),
                tools: &tools,
            }
            .config()?
        } else {
            (None, None)
        };

        let mut features = [&project.features[..], &projects.settings.policy.features].concat();
        let mut substitutions = project.substitutions.clone();
        if let Some(config) = &config {
            features.extend_from_slice(&config.features);
            substitutions = substitutions.before(&config.substitutions);
            search.of_suite = added_to_path(&config.environment);
            search.environment = config.environment.clone();
            search.environment.let_through(&project.variables);
        }
        let suite = config.as_ref().and_then(|it| it.suite.as_ref());
        let lit_folder = suite.and_then(|it| it.exec_folder(&project.dir));
        let key = Key::of(&(
            (&substitutions, &features, suite, &lit_folder),
            config
                .as_ref()
                .map(|it| (it.is_unsupported, &it.limit_to_features, &it.suffixes)),
            (
                project.llvm_version,
                project.llvm_release,
                &project.generators,
            ),
            (&search.named, search.environment.key()),
        ));
        let tools = projects.toolbox(search);
        Ok(Self {
            project,
            config,
            tools,
            substitutions,
            features,
            lit_folder,
            note,
            key,
        })
    }

    pub(crate) fn suite(&self) -> Option<&Suite> {
        self.config.as_ref()?.suite.as_ref()
    }
}

/// Where tools are sought as long as lit has not been asked.
fn search(
    projects: &Projects,
    project: &Project,
    build: Option<&Build>,
) -> Result<Search, ErrorKind> {
    let named = build::named_folders(projects, project);
    if let Some(missing) = named.iter().find(|it| !it.is_dir()) {
        return Err(ErrorKind::Config {
            file: missing.clone(),
            message: "this `llvm-bin` of recheck.toml is not a folder".into(),
        });
    }
    let mut environment = Environment::default();
    environment.let_through(&project.variables);
    Ok(Search {
        named: named.into(),
        of_suite: Vec::new(),
        found: build.filter(|_| named.is_empty()).map(|it| it.bin.clone()),
        environment,
        llvm_version: project.llvm_version,
    })
}

/// The folders that a configuration has put ahead of the user's `PATH`.
fn added_to_path(environment: &Environment) -> Vec<PathBuf> {
    let users = env::var_os("PATH").unwrap_or_default();
    let first_of_user = env::split_paths(&users).next();
    let folders = env::split_paths(environment.get("PATH").unwrap_or_default());
    folders
        .take_while(|folder| Some(folder) != first_of_user.as_ref())
        .collect()
}

/// The asking of lit about one folder.
struct Inquiry<'a> {
    projects: &'a Projects,
    project: &'a Project,
    build: Option<&'a Build>,
    tools: &'a Toolbox,
}

impl Inquiry<'_> {
    /// The configuration, and a note on where it is from.
    fn config(&self) -> Result<(Option<Arc<FolderConfig>>, Option<String>), ErrorKind> {
        let lit = self.lit();
        let Some(file) = &self.project.suite_config else {
            return Ok((self.stand_in(&lit)?, None));
        };
        let site = self.build.and_then(|build| build.site_config(file));
        let root = Root::Suite {
            file: file.clone(),
            site,
        };
        match self
            .projects
            .suites
            .config(&lit, &root, &self.project.local_configs)
        {
            Ok(config) => Ok((
                Some(config),
                Some(format!("asked lit about {}", file.display())),
            )),
            Err(reason @ (ConfigError::LacksSite(_) | ConfigError::LacksLit)) => Ok((
                self.stand_in(&lit)?,
                Some(format!("going by built-in knowledge of lit, as {reason}")),
            )),
            Err(error) => Err(failure(file, &error)),
        }
    }

    fn lit(&self) -> Lit {
        self.build.and_then(Build::lit).unwrap_or_else(|| {
            let package = self
                .project
                .checkout
                .as_ref()
                .and_then(|it| trusted(it, LIT_PACKAGE));
            let launcher = package
                .is_none()
                .then(|| self.tools.companion("lit"))
                .flatten();
            Lit { launcher, package }
        })
    }

    /// What the local configurations make of the build's own word on its targets.
    fn stand_in(&self, lit: &Lit) -> Result<Option<Arc<FolderConfig>>, ErrorKind> {
        let Self {
            projects,
            project,
            tools,
            ..
        } = self;
        let Some(outermost) = project.local_configs.first() else {
            return Ok(None);
        };
        let ask = || Ok(Session::new(projects.context(tools)).build_facts().cloned());
        // Without tools there is nothing to skip for, and the missing one is to be reported.
        let Some(facts) = projects.survey().facts.get(tools.search(), ask)? else {
            return Ok(None);
        };
        let root = Root::StandIn {
            targets: facts.targets,
            triple: facts.default_triple,
            features: facts.features,
        };
        let config = projects.suites.config(lit, &root, &project.local_configs);
        config.map(Some).map_err(|error| failure(outermost, &error))
    }
}

fn failure(file: &Path, error: &ConfigError) -> ErrorKind {
    match error {
        ConfigError::Cancelled => ErrorKind::Run(recheck_run::Error::Cancelled),
        _ => ErrorKind::Config {
            file: file.into(),
            message: error.to_string(),
        },
    }
}
