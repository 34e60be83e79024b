//! What the tests of one folder run with: lit's answer where it has one, and the user's settings over it.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use recheck_run::{Environment, FolderConfig, Key, Substitutions, Toolbox};

use super::inquiry::Inquiry;
use super::{Project, Projects};
use crate::ErrorKind;

pub(crate) struct Setup {
    pub(crate) project: Arc<Project>,
    /// What lit says, or what its local configurations say without it.
    pub(crate) config: Option<Arc<FolderConfig>>,
    pub(crate) tools: Arc<Toolbox>,
    pub(crate) substitutions: Substitutions,
    /// The features of the configuration, and the user's.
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
        let inquiry = Inquiry::new(projects, &project)?;
        let (config, note) = inquiry.config()?;
        let mut search = inquiry.search;

        let mut features = [&project.features[..], &projects.settings.policy.features].concat();
        let mut substitutions = project.substitutions.clone();
        if let Some(config) = &config {
            features.extend_from_slice(&config.features);
            substitutions = substitutions.before(&config.substitutions);
            search.of_suite = added_to_path(&config.environment);
            search.environment = config.environment.clone();
            search.environment.let_through(&project.variables);
        }
        let suite = config.as_ref().and_then(|config| config.suite.as_ref());
        let lit_folder = suite.and_then(|suite| suite.exec_folder(&project.dir));
        let key = Key::of(&(
            (&substitutions, &features, suite, &lit_folder),
            config.as_ref().map(|config| {
                (
                    config.is_unsupported,
                    &config.limit_to_features,
                    &config.suffixes,
                    config.pipefail,
                    config.lacks_features,
                )
            }),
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
