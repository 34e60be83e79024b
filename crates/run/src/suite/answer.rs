//! What Python replies, and what is made of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ConfigError;
use crate::lit::Substitutions;
use crate::runner::Environment;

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
    /// Whether features may be missing, as a program that would tell them is not built.
    pub lacks_features: bool,
    /// Whether a pipeline fails if any stage does, and not only if the last one does.
    pub pipefail: bool,
    /// The substitutions.
    pub substitutions: Substitutions,
    /// The variables that commands start with.
    pub environment: Environment,
    /// The names of the files and folders in it that are no tests.
    pub excludes: Vec<String>,
    /// The extensions of its tests, with their dots.
    pub suffixes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct RawConfig {
    suite: Option<Suite>,
    unsupported: bool,
    features: Vec<String>,
    limit_to_features: Vec<String>,
    /// Each pattern, its value, and whether that refers to the groups of the pattern.
    substitutions: Vec<(String, String, bool)>,
    pipefail: bool,
    lacks_features: bool,
    recursion_limit: Option<u32>,
    environment: BTreeMap<String, String>,
    excludes: Vec<String>,
    suffixes: Vec<String>,
}

#[derive(Deserialize)]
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
                lacks_features: raw.lacks_features,
                pipefail: raw.pipefail,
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
    pub(super) loading: Loading,
    /// The source configurations that the launcher maps.
    pub(super) mapped: Vec<PathBuf>,
}
