//! What Python replies, and what is made of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ConfigError;
use crate::cache::{Key, Observation};
use crate::lit::Substitutions;
use crate::runner::{Environment, PER_TERMINAL};

/// A suite of lit tests.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suite {
    /// Its name, as lit prints it before `::`.
    pub name: String,
    /// The folder of its tests.
    pub source_root: PathBuf,
    /// The folder below which lit runs them, and records their times.
    pub exec_root: PathBuf,
}

impl Suite {
    /// Where lit runs the tests of a source folder.
    pub fn exec_folder(&self, source: &Path) -> Option<PathBuf> {
        let below = source.strip_prefix(&self.source_root).ok()?;
        Some(
            self.exec_root
                .components()
                .chain(below.components())
                .collect(),
        )
    }
}

/// What lit's configuration says for one folder.
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderConfig {
    /// The suite. A stand-in has none.
    pub suite: Option<Suite>,
    /// Whether lit runs none of its tests.
    pub is_unsupported: bool,
    /// The available features.
    pub features: Vec<String>,
    /// If there are any, lit runs only the tests that require one of these.
    pub limit_to_features: Vec<String>,
    /// The substitutions.
    pub substitutions: Substitutions,
    /// The variables that commands start with.
    pub environment: Environment,
    /// The names of the files and folders in it that are no tests.
    pub excludes: Vec<String>,
    /// The extensions of its tests, with their dots.
    pub suffixes: Vec<String>,
}

#[derive(Hash, Serialize, Deserialize)]
pub(super) struct RawConfig {
    suite: Option<Suite>,
    unsupported: bool,
    features: Vec<String>,
    limit_to_features: Vec<String>,
    substitutions: Vec<(String, String)>,
    recursion_limit: Option<u32>,
    environment: BTreeMap<String, String>,
    excludes: Vec<String>,
    suffixes: Vec<String>,
}

#[derive(Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Loading {
    Loaded(Box<RawConfig>),
    LacksSite(PathBuf),
    LacksLit,
    Failed(String),
}

impl Loading {
    pub(super) fn config(&self) -> Result<FolderConfig, ConfigError> {
        match self {
            Self::Loaded(raw) => Ok(FolderConfig {
                suite: raw.suite.clone(),
                is_unsupported: raw.unsupported,
                features: raw.features.clone(),
                limit_to_features: raw.limit_to_features.clone(),
                substitutions: Substitutions::of_lit(&raw.substitutions, raw.recursion_limit),
                environment: match raw.suite {
                    Some(_) => Environment::of_suite(&raw.environment),
                    None => Environment::default().with(&raw.environment),
                },
                excludes: raw.excludes.clone(),
                suffixes: raw.suffixes.clone(),
            }),
            Self::LacksSite(file) => Err(ConfigError::LacksSite(file.clone())),
            Self::LacksLit => Err(ConfigError::LacksLit),
            Self::Failed(message) => Err(ConfigError::Failed(message.trim_end().into())),
        }
    }
}

/// One line from Python.
#[derive(Deserialize)]
pub(super) struct Reply {
    verdict: Loading,
    mapped: Vec<PathBuf>,
    /// The files that were read.
    files: Vec<PathBuf>,
    /// The programs that were run.
    programs: Vec<PathBuf>,
    /// The paths that were looked for.
    probes: Vec<PathBuf>,
    variables: Vec<String>,
}

/// A reply as it is remembered.
#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub(super) verdict: Loading,
    /// The source configurations that the launcher maps.
    pub(super) mapped: Vec<PathBuf>,
    observations: Vec<Observation>,
    /// The stamps of the programs that were run, which every rebuild may change.
    programs: Vec<Observation>,
    /// Whether none of its files changed while Python ran.
    pub(super) is_lasting: bool,
    /// Covers all of the above.
    pub(super) key: Key,
}

impl Answer {
    /// `started` is from before Python read any of the files.
    pub(super) fn new(reply: Reply, started: SystemTime) -> Self {
        let count = reply.files.len() + reply.programs.len();
        let [mut observations, programs] = [reply.files, reply.programs].map(|files| {
            Vec::from_iter(
                files
                    .into_iter()
                    .filter_map(|file| Observation::stamp(file, started)),
            )
        });
        let is_lasting = observations.len() + programs.len() == count;
        observations.extend(reply.probes.into_iter().map(Observation::existence));
        // Python is never shown those of the terminal.
        let variables = reply
            .variables
            .iter()
            .filter(|name| !PER_TERMINAL.contains(&name.as_str()));
        observations.extend(variables.map(|name| Observation::variable(name)));
        let key = Key::of(&(&reply.verdict, &observations, &programs));
        Self {
            verdict: reply.verdict,
            mapped: reply.mapped,
            observations,
            programs,
            is_lasting,
            key,
        }
    }

    /// Stands for a reply that never came.
    pub(super) fn none() -> Self {
        Self {
            verdict: Loading::LacksLit,
            mapped: Vec::new(),
            observations: Vec::new(),
            programs: Vec::new(),
            is_lasting: false,
            key: Key::of(&()),
        }
    }

    pub(super) fn holds(&self) -> bool {
        self.holds_but_for_programs() && self.programs.iter().all(Observation::holds)
    }

    pub(super) fn holds_but_for_programs(&self) -> bool {
        self.is_lasting && self.observations.iter().all(Observation::holds)
    }
}
