//! What the folders above a test say about it, and what follows for its tools.
//!
//! A [`Project`] is read from files alone. A [`Setup`] adds the build, and lit's answer.

mod build;
mod folder;
mod inquiry;
mod setup;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use recheck_base::lock;
use recheck_run::{BuildFacts, Cache, Context, Lit, Search, Suite, Suites, Toolbox};

use crate::ErrorKind;
use crate::settings::Settings;
use build::Build;
use inquiry::Inquiry;

pub(crate) use folder::Project;
pub(crate) use setup::Setup;

/// The projects, suites and toolboxes met so far.
pub(crate) struct Projects {
    pub(crate) settings: Settings,
    pub(crate) cache: Option<Cache>,
    toolboxes: Mutex<HashMap<Search, Arc<Toolbox>>>,
    discoveries: Mutex<Option<Arc<Discoveries>>>,
    /// Each batch of tests that is in progress holds a clone.
    batches: Arc<()>,
}

/// How long [`Discoveries`] are used outside a batch, so that a program that runs for long sees changes.
const LIFETIME: Duration = Duration::from_secs(2);

/// What was found on disk, and what lit said.
struct Discoveries {
    begun: Instant,
    suites: Suites,
    projects: Memo<PathBuf, Arc<Project>>,
    setups: Memo<PathBuf, Arc<Setup>>,
    builds_of_checkouts: Memo<PathBuf, Vec<Build>>,
    facts: Memo<Search, Option<BuildFacts>>,
}

struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    /// The lock is not held meanwhile, so `find` may use the memo too.
    fn get<Q>(&self, key: &Q, find: impl FnOnce() -> Result<V, ErrorKind>) -> Result<V, ErrorKind>
    where
        Q: std::hash::Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: std::borrow::Borrow<Q>,
    {
        if let Some(known) = lock(&self.0).get(key) {
            return Ok(known.clone());
        }
        let value = find()?;
        lock(&self.0).insert(key.to_owned(), value.clone());
        Ok(value)
    }
}

impl Projects {
    pub(crate) fn new(settings: Settings, cache: Option<Cache>) -> Self {
        Self {
            settings,
            cache,
            toolboxes: Mutex::default(),
            discoveries: Mutex::default(),
            batches: Arc::default(),
        }
    }

    /// Keeps what is discovered from now on, until the result is dropped.
    pub(crate) fn begin_batch(&self) -> impl Drop + use<> {
        self.discoveries();
        Arc::clone(&self.batches)
    }

    fn discoveries(&self) -> Arc<Discoveries> {
        let mut known = lock(&self.discoveries);
        known.take_if(|known| {
            known.begun.elapsed() > LIFETIME && Arc::strong_count(&self.batches) == 1
        });
        let new = || Discoveries {
            begun: Instant::now(),
            suites: Suites::new(self.settings.limits, self.settings.cancel.clone()),
            projects: Memo::default(),
            setups: Memo::default(),
            builds_of_checkouts: Memo::default(),
            facts: Memo::default(),
        };
        Arc::clone(known.get_or_insert_with(|| Arc::new(new())))
    }

    /// What the files in and above the absolute folder `dir` say. It runs nothing.
    pub(crate) fn of(&self, dir: &Path) -> Result<Arc<Project>, ErrorKind> {
        self.discoveries().projects.get(dir, || {
            // The folders above a test are the real ones, however its path gets there.
            let real = dir.canonicalize().unwrap_or_else(|_| dir.into());
            let above = real
                .parent()
                .map_or_else(|| Ok(Arc::default()), |parent| self.of(parent))?;
            above.within(&real).map(Arc::new)
        })
    }

    /// What the tests of the absolute folder `dir` run with.
    pub(crate) fn setup(&self, dir: &Path) -> Result<Arc<Setup>, ErrorKind> {
        self.discoveries()
            .setups
            .get(dir, || Setup::new(self, self.of(dir)?).map(Arc::new))
    }

    pub(crate) fn context<'a>(&'a self, tools: &'a Toolbox) -> Context<'a> {
        Context {
            tools,
            cache: self.cache.as_ref(),
            limits: self.settings.limits,
            cancel: &self.settings.cancel,
        }
    }

    pub(crate) fn toolbox(&self, search: Search) -> Arc<Toolbox> {
        let Settings {
            overrides, starts, ..
        } = &self.settings;
        let create = |search: &Search| {
            Arc::new(Toolbox::new(
                overrides.clone(),
                search.clone(),
                starts.clone(),
                self.cache.clone(),
            ))
        };
        Arc::clone(
            lock(&self.toolboxes)
                .entry(search)
                .or_insert_with_key(create),
        )
    }

    /// The suite that holds the absolute folder `dir`.
    pub(crate) fn suite_of(&self, dir: &Path) -> Result<Option<Suite>, ErrorKind> {
        Inquiry::new(self, &*self.of(dir)?)?.suite()
    }

    /// The suites of the build that serves the absolute folder `dir`, and those at or just below it.
    pub(crate) fn suites_near(&self, dir: &Path) -> Result<Vec<Suite>, ErrorKind> {
        let project = self.of(dir)?;
        let build = build::choose(self, &project)?.or_else(|| Build::holding(&project.dir).pop());
        let lit = build
            .and_then(|build| build.launcher())
            .map(|launcher| Lit {
                launcher: Some(launcher),
                ..Lit::default()
            });
        let mapped = lit
            .map(|lit| self.discoveries().suites.mapped_configs(&lit))
            .unwrap_or_default();
        let mut folders: Vec<PathBuf> = mapped
            .iter()
            .filter_map(|config| config.parent())
            .map(PathBuf::from)
            .collect();
        folders.extend(
            build::subfolders(dir)
                .into_iter()
                .filter(|folder| folder::suite_config_in(folder).is_some()),
        );

        // A build has suites that nobody asks about, and that need not load.
        let others: Vec<_> = folders
            .par_iter()
            .map(|folder| self.suite_of(folder).ok().flatten())
            .collect();
        let own = self.suite_of(dir)?;
        Ok(own
            .into_iter()
            .chain(others.into_iter().flatten())
            .unique()
            .collect())
    }
}
