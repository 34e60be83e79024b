//! Asks lit about one folder.

use std::path::Path;
use std::sync::Arc;

use recheck_run::{ConfigError, Environment, FolderConfig, Lit, Root, Search, Session, Suite};

use super::build::{self, Build};
use super::folder::trusted;
use super::{Project, Projects};
use crate::ErrorKind;

/// Where LLVM's sources have lit's package.
const LIT_PACKAGE: &str = "llvm/utils/lit";

pub(super) struct Inquiry<'a> {
    projects: &'a Projects,
    project: &'a Project,
    build: Option<Build>,
    /// Where tools are sought as long as lit has not answered.
    pub(super) search: Search,
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(projects: &'a Projects, project: &'a Project) -> Result<Self, ErrorKind> {
        let named = build::named_folders(projects, project);
        if let Some(missing) = named.iter().find(|folder| !folder.is_dir()) {
            return Err(ErrorKind::Config {
                file: missing.clone(),
                message: "this `llvm-bin` of recheck.toml is not a folder".into(),
            });
        }
        let build = build::choose(projects, project)?;
        let mut environment = Environment::default();
        environment.let_through(&project.variables);
        let search = Search {
            named: named.into(),
            of_suite: Vec::new(),
            found: build
                .as_ref()
                .filter(|_| named.is_empty())
                .map(|build| build.bin.clone()),
            environment,
            llvm_version: project.llvm_version,
        };
        Ok(Self {
            projects,
            project,
            build,
            search,
        })
    }

    /// The configuration, and a note on where it is from.
    pub(super) fn config(&self) -> Result<(Option<Arc<FolderConfig>>, Option<String>), ErrorKind> {
        let Some(file) = &self.project.suite_config else {
            return Ok((self.stand_in()?, None));
        };
        match self.projects.discoveries().suites.config(
            &self.lit(),
            &self.root(file),
            &self.project.local_configs,
        ) {
            Ok(config) => Ok((
                Some(config),
                Some(format!("asked lit about {}", file.display())),
            )),
            Err(reason) if reason.is_lack() => {
                let note = format!("going by built-in knowledge of lit, as {reason}");
                Ok((self.stand_in()?, Some(note)))
            }
            Err(error) => Err(failure(file, &error)),
        }
    }

    /// The suite that holds the folder.
    pub(super) fn suite(&self) -> Result<Option<Suite>, ErrorKind> {
        let Some(file) = &self.project.suite_config else {
            return Ok(None);
        };
        match self
            .projects
            .discoveries()
            .suites
            .config(&self.lit(), &self.root(file), &[])
        {
            Err(reason) if reason.is_lack() => Ok(None),
            answer => answer
                .map(|config| config.suite.clone())
                .map_err(|error| failure(file, &error)),
        }
    }

    fn root(&self, file: &Path) -> Root {
        let site = self
            .build
            .as_ref()
            .and_then(|build| build.site_config(file));
        Root::Suite {
            file: file.into(),
            site,
        }
    }

    fn lit(&self) -> Lit {
        let (build, checkout) = (self.build.as_ref(), self.project.checkout.as_ref());
        let of_build = build.and_then(Build::launcher);
        let package = checkout
            .filter(|_| of_build.is_none())
            .and_then(|checkout| trusted(checkout, LIT_PACKAGE));
        let installed = || {
            let tools = self.projects.toolbox(self.search.clone());
            tools
                .companion("lit")
                .or_else(|| tools.companion("llvm-lit"))
        };
        Lit {
            launcher: of_build.or_else(|| package.is_none().then(installed)?),
            package,
            build_mode: build.and_then(Build::mode),
        }
    }

    /// What the local configurations make of the build's own word on its targets.
    fn stand_in(&self) -> Result<Option<Arc<FolderConfig>>, ErrorKind> {
        let Self {
            projects,
            project,
            search,
            ..
        } = self;
        let Some(outermost) = project.local_configs.first() else {
            return Ok(None);
        };
        let ask = || {
            let tools = projects.toolbox(search.clone());
            Ok(Session::new(projects.context(&tools))
                .build_facts()
                .cloned())
        };
        // Without tools there is nothing to skip for, and the missing one is to be reported.
        let Some(facts) = projects.discoveries().facts.get(search, ask)? else {
            return Ok(None);
        };
        let root = Root::StandIn {
            targets: facts.targets,
            triple: facts.default_triple,
            features: facts.features,
        };
        let config =
            projects
                .discoveries()
                .suites
                .config(&self.lit(), &root, &project.local_configs);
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
