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
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use recheck_base::lock;
use recheck_run::{BuildFacts, Cache, Context, Search, Suite, Suites, Toolbox};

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
    suites: Suites,
    toolboxes: Mutex<HashMap<Search, Arc<Toolbox>>>,
    /// When it was begun, and what has been found on disk since.
    discoveries: Mutex<(Instant, Arc<Discoveries>)>,
}

/// What was found on disk. It is soon dropped, so that a program that runs for long sees changes.
#[derive(Default)]
struct Discoveries {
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
            suites: Suites::new(cache.clone(), settings.limits, settings.cancel.clone()),
            settings,
            cache,
            toolboxes: Mutex::default(),
            discoveries: Mutex::new((Instant::now(), Arc::default())),
        }
    }

    fn discoveries(&self) -> Arc<Discoveries> {
        let mut discoveries = lock(&self.discoveries);
        if discoveries.0.elapsed() > Suites::TRUST {
            *discoveries = (Instant::now(), Arc::default());
        }
        Arc::clone(&discoveries.1)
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

    fn toolbox(&self, search: Search) -> Arc<Toolbox> {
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
        let build = build::choose(self, &project)?.or_else(|| Build::holding(&project.dir));
        let lit = build.and_then(|build| build.lit());
        let mapped = lit
            .map(|lit| self.suites.mapped_configs(&lit))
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
