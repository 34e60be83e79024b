//! Asks the real lit what its configuration says for a folder.
//!
//! Configuration is Python. So `suite/ask.py` loads a suite once, and then answers for each chain of
//! `lit.local.cfg` files. It can depend on anything, so no answer is kept in the cache.

mod answer;
mod python;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use recheck_base::lock;
use serde::Serialize;

use crate::cache::Key;
use crate::runner::{Cancel, Limits};
use python::Server;

pub use answer::{FolderConfig, Suite};

/// Where lit's package comes from. With neither, Python must find it unaided.
#[derive(Clone, Debug, Default, Hash, Serialize)]
pub struct Lit {
    /// A script that starts lit. That of a build also maps each suite to its site configuration.
    pub launcher: Option<PathBuf>,
    /// The folder that holds the package.
    pub package: Option<PathBuf>,
    /// The configuration of a build that has several, such as `Release`.
    pub build_mode: Option<String>,
}

/// What the `lit.local.cfg` files of a folder start from.
#[derive(Clone, Debug, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Root {
    /// The configuration of a suite.
    Suite {
        /// The file among the sources.
        file: PathBuf,
        /// The file to load in its place, unless the launcher names one.
        site: Option<PathBuf>,
    },
    /// What can be known without one. A statement that needs more is passed over.
    StandIn {
        /// The back ends, as CMake names them.
        targets: Vec<String>,
        /// The default triple.
        triple: Option<String>,
        /// The features.
        features: Vec<String>,
    },
}

/// Why lit gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// This configuration needs the one that CMake writes.
    #[error("{} lacks the site configuration of a build", .0.display())]
    LacksSite(PathBuf),
    /// Python cannot import lit.
    #[error("lit is not in the checkout, beside the tools or on PATH")]
    LacksLit,
    /// Python could not be run.
    #[error("cannot run Python for lit's configuration: {0}")]
    Python(#[source] Arc<io::Error>),
    /// The configuration does not load. This is what Python said.
    #[error("lit's configuration does not load:\n{0}")]
    Failed(String),
    /// The work was cancelled.
    #[error("interrupted")]
    Cancelled,
}

impl ConfigError {
    /// Whether something is only absent, so that the configuration may well be sound.
    pub fn is_lack(&self) -> bool {
        match self {
            Self::LacksSite(_) | Self::LacksLit => true,
            Self::Python(error) => error.kind() == io::ErrorKind::NotFound,
            Self::Failed(_) | Self::Cancelled => false,
        }
    }
}

/// The lit configurations that have been loaded. It never loads one again, so it is for one batch of work.
pub struct Suites {
    limits: Limits,
    cancel: Cancel,
    roots: Mutex<HashMap<Key, Arc<Mutex<LoadedRoot>>>>,
}

#[derive(Default)]
struct LoadedRoot {
    server: Option<Server>,
    /// The source configurations that the launcher maps.
    mapped: Vec<PathBuf>,
    by_locals: HashMap<Vec<PathBuf>, Result<Arc<FolderConfig>, ConfigError>>,
}

impl Suites {
    /// Loading a configuration is bounded as a command is.
    pub fn new(limits: Limits, cancel: Cancel) -> Self {
        Self {
            limits,
            cancel,
            roots: Mutex::default(),
        }
    }

    /// The configuration that `locals`, from the outermost to the innermost, make of `root`.
    ///
    /// # Errors
    ///
    /// Fails if lit cannot load it.
    pub fn config(
        &self,
        lit: &Lit,
        root: &Root,
        locals: &[PathBuf],
    ) -> Result<Arc<FolderConfig>, ConfigError> {
        let loaded = self.loaded(lit, root);
        let mut loaded = lock(&loaded);
        // A root that fails is tried once, however many folders it has.
        for locals in [&[], locals] {
            if !loaded.by_locals.contains_key(locals) {
                let config = self.ask(&mut loaded, lit, root, locals);
                loaded.by_locals.insert(locals.into(), config);
            }
            loaded.by_locals[locals].clone()?;
        }
        loaded.by_locals[locals].clone()
    }

    /// The source configuration of each suite that the launcher knows.
    pub fn mapped_configs(&self, lit: &Lit) -> Vec<PathBuf> {
        let root = Root::StandIn {
            targets: Vec::new(),
            triple: None,
            features: Vec::new(),
        };
        let loaded = self
            .config(lit, &root, &[])
            .map(|_| self.loaded(lit, &root));
        loaded.map_or_default(|loaded| lock(&loaded).mapped.clone())
    }

    fn loaded(&self, lit: &Lit, root: &Root) -> Arc<Mutex<LoadedRoot>> {
        Arc::clone(lock(&self.roots).entry(Key::of(&(lit, root))).or_default())
    }

    fn ask(
        &self,
        loaded: &mut LoadedRoot,
        lit: &Lit,
        root: &Root,
        locals: &[PathBuf],
    ) -> Result<Arc<FolderConfig>, ConfigError> {
        let mut server = loaded
            .server
            .take()
            .map_or_else(|| Server::start(lit, root), Ok)?;
        let reply = server.ask(locals, self.limits.time, &self.cancel)?;
        (loaded.server, loaded.mapped) = (Some(server), reply.mapped);
        reply.loading.config().map(Arc::new)
    }
}
