//! Asks the real lit what its configuration says for a folder, and remembers the answer.
//!
//! Configuration is Python. So `suite/ask.py` loads a suite once, and then answers for each chain of
//! `lit.local.cfg` files. It also tells what it looked at, and an answer holds until any of that changes.

mod answer;
mod python;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use recheck_base::lock;
use serde::Serialize;

use crate::cache::{Cache, Key};
use crate::runner::{Cancel, Limits};
use answer::{Answer, Loading};
use python::Server;

pub use answer::{FolderConfig, Suite};

/// Where lit's package comes from. With neither, Python must find it unaided.
#[derive(Clone, Debug, Default, Hash, Serialize)]
pub struct Lit {
    /// A script that starts lit. That of a build also maps each suite to its site configuration.
    pub launcher: Option<PathBuf>,
    /// The folder that holds the package.
    pub package: Option<PathBuf>,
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

/// The lit configurations met so far.
pub struct Suites {
    cache: Option<Cache>,
    limits: Limits,
    cancel: Cancel,
    roots: Mutex<HashMap<Key, Arc<Mutex<Answers>>>>,
}

/// What is known of one root.
#[derive(Default)]
struct Answers {
    server: Option<Server>,
    by_locals: HashMap<Vec<PathBuf>, Known>,
}

#[derive(Clone)]
struct Known {
    answer: Arc<Answer>,
    config: Result<Arc<FolderConfig>, ConfigError>,
    checked: Instant,
}

impl Suites {
    /// How long an answer is trusted before its files are looked at again.
    pub const TRUST: Duration = Duration::from_secs(2);

    /// Answers are kept in `cache`. Loading a configuration is bounded as a command is.
    pub fn new(cache: Option<Cache>, limits: Limits, cancel: Cancel) -> Self {
        Self {
            cache,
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
        self.ask(lit, root, locals).config
    }

    /// The name and the folders of a suite. No tool has a say in those, so a rebuild costs no new answer.
    ///
    /// # Errors
    ///
    /// Fails if lit cannot load it.
    pub fn suite(&self, lit: &Lit, root: &Root) -> Result<Option<Suite>, ConfigError> {
        let stored = self
            .cache
            .as_ref()
            .and_then(|cache| cache.get(key_of_root(lit, root)));
        match stored.filter(Answer::holds_but_for_programs) {
            Some(answer) => answer.verdict.config().map(|config| config.suite),
            None => self
                .config(lit, root, &[])
                .map(|config| config.suite.clone()),
        }
    }

    /// The source configuration of each suite that the launcher knows.
    pub fn mapped_configs(&self, lit: &Lit) -> Vec<PathBuf> {
        let root = Root::StandIn {
            targets: Vec::new(),
            triple: None,
            features: Vec::new(),
        };
        self.ask(lit, &root, &[]).answer.mapped.clone()
    }

    fn ask(&self, lit: &Lit, root: &Root, locals: &[PathBuf]) -> Known {
        let key = key_of_root(lit, root);
        let answers = Arc::clone(lock(&self.roots).entry(key).or_default());
        let mut answers = lock(&answers);
        if answers.by_locals.contains_key(&Vec::new()) && answers.current(&[]).is_none() {
            *answers = Answers::default();
        }
        let of_root = self.answer(&mut answers, (lit, root), &[], key);
        if locals.is_empty() || of_root.config.is_err() {
            return of_root;
        }
        self.answer(
            &mut answers,
            (lit, root),
            locals,
            Key::of(&(key, of_root.answer.key, locals)),
        )
    }

    fn answer(
        &self,
        answers: &mut Answers,
        setup: (&Lit, &Root),
        locals: &[PathBuf],
        key: Key,
    ) -> Known {
        if let Some(known) = answers.current(locals) {
            return known;
        }
        let stored = self
            .cache
            .as_ref()
            .and_then(|cache| cache.get(key))
            .filter(Answer::holds);
        let answer = stored.map_or_else(
            || self.ask_python(&mut answers.server, setup, locals, key),
            Ok,
        );
        let (answer, config) = match answer {
            Ok(answer) => {
                let config = answer.verdict.config();
                (answer, config)
            }
            Err(error) => (Answer::none(), Err(error)),
        };
        let known = Known {
            answer: Arc::new(answer),
            config: config.map(Arc::new),
            checked: Instant::now(),
        };
        answers.by_locals.insert(locals.into(), known.clone());
        known
    }

    fn ask_python(
        &self,
        slot: &mut Option<Server>,
        (lit, root): (&Lit, &Root),
        locals: &[PathBuf],
        key: Key,
    ) -> Result<Answer, ConfigError> {
        let mut server = slot.take().map_or_else(|| Server::start(lit, root), Ok)?;
        let answer = server.ask(locals, self.limits.time, &self.cancel)?;
        *slot = Some(server);
        if let Some(cache) = &self.cache
            && answer.is_lasting
            && !matches!(answer.verdict, Loading::Failed(_))
        {
            cache.put(key, &answer);
        }
        Ok(answer)
    }
}

/// Each `PATH` has its own answers, so that a hook and a terminal do not evict each other's.
fn key_of_root(lit: &Lit, root: &Root) -> Key {
    Key::of(&(python::PROGRAM, lit, root, std::env::var_os("PATH")))
}

impl Answers {
    fn current(&mut self, locals: &[PathBuf]) -> Option<Known> {
        let known = self.by_locals.get_mut(locals)?;
        if known.checked.elapsed() > Suites::TRUST {
            known
                .answer
                .holds()
                .then(|| known.checked = Instant::now())?;
        }
        Some(known.clone())
    }
}
