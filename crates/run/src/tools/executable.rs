//! Tells which build of a program would run: the file itself, and every library that it loads.
//!
//! A file is known by its stamp until it has been hashed. From then on it is known by the first stamp
//! that these contents had. So a tool that is relinked to the same bytes finds its old entries, and
//! hashing can wait until it pays.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use recheck_base::lock;
use serde::{Deserialize, Serialize};

use super::linkage::{Linkage, Nature};
use crate::cache::{Cache, Key};
use crate::runner::Environment;
use crate::system::Stamp;

/// How much is hashed before the first command, in about a millisecond.
const BYTES_UP_FRONT: u64 = 2 << 20;

/// How much more each microsecond of the tool's own work pays for. Hashing adds a fifth at most.
const BYTES_PER_MICROSECOND: u64 = 300;

/// The loader's index, which changes when a library is installed that may hide another.
const LOADER_INDEX: &str = "/etc/ld.so.cache";

pub(super) struct Executable {
    path: PathBuf,
    environment: Arc<Environment>,
    cache: Option<Cache>,
    last_seen: Mutex<Option<Sighting>>,
}

/// The stamp of the program, and its build if that can be told.
type Sighting = (Option<Stamp>, Option<Arc<Fingerprint>>);

#[derive(Serialize, Deserialize)]
pub(super) struct Fingerprint {
    files: Vec<(PathBuf, Stamp)>,
    /// Covers those paths and stamps.
    pub(super) stamps: Key,
    pub(super) nature: Nature,
    /// What each file is known by, if it has been hashed.
    aliases: Mutex<Vec<Option<Stamp>>>,
    /// How many bytes may be hashed.
    #[serde(skip)]
    allowance: Mutex<u64>,
}

impl Executable {
    pub(super) fn new(path: PathBuf, environment: Arc<Environment>, cache: Option<Cache>) -> Self {
        Self {
            path,
            environment,
            cache,
            last_seen: Mutex::default(),
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The present build, or `None` for a script or a format that cannot be read.
    pub(super) fn inspect(&self) -> Option<Arc<Fingerprint>> {
        let last_seen = lock(&self.last_seen).clone();
        if let Some(build) = self.still_holds(last_seen.as_ref()) {
            return build;
        }
        // Only one thread asks the loader, and the others then find its answer.
        let mut last_seen = lock(&self.last_seen);
        self.still_holds(last_seen.as_ref()).unwrap_or_else(|| {
            let stamp = Stamp::of(&self.path).ok();
            let build = self
                .recall_build(stamp)
                .or_else(|| self.read_build(stamp))
                .map(Arc::new);
            *last_seen = Some((stamp, build.clone()));
            build
        })
    }

    /// Notes that the tool has worked for this long, which pays for hashing its files.
    pub(super) fn credit(&self, work: Duration) {
        let last_seen = lock(&self.last_seen).clone();
        if let (Some((stamp, Some(build))), Some(cache)) = (last_seen, &self.cache)
            && build.hash_files(work.as_micros() as u64 * BYTES_PER_MICROSECOND, cache)
        {
            cache.put(self.record_key(stamp), &*build);
        }
    }

    fn still_holds(&self, sighting: Option<&Sighting>) -> Option<Option<Arc<Fingerprint>>> {
        let (stamp, build) = sighting?;
        let holds = match build {
            Some(build) => build.is_current(),
            None => *stamp == Stamp::of(&self.path).ok(),
        };
        holds.then(|| build.clone())
    }

    fn record_key(&self, stamp: Option<Stamp>) -> Key {
        let index = Stamp::of(Path::new(LOADER_INDEX)).ok();
        Key::of(&("build", &self.path, stamp, index, self.environment.key()))
    }

    fn recall_build(&self, stamp: Option<Stamp>) -> Option<Fingerprint> {
        self.cache
            .as_ref()?
            .get(self.record_key(stamp))
            .filter(Fingerprint::is_current)
    }

    fn read_build(&self, stamp: Option<Stamp>) -> Option<Fingerprint> {
        let linkage = Linkage::of(&self.path, &self.environment)?;
        let mut files = vec![(self.path.clone(), stamp?)];
        for library in &linkage.libraries {
            files.push((library.clone(), Stamp::of(library).ok()?));
        }
        let known_alias = |(_, stamp): &(_, Stamp)| self.cache.as_ref()?.get(alias_key(*stamp));
        let build = Fingerprint {
            stamps: Key::of(&files),
            nature: linkage.nature(&self.path),
            aliases: Mutex::new(files.iter().map(known_alias).collect()),
            allowance: Mutex::default(),
            files,
        };
        if let Some(cache) = &self.cache {
            build.hash_files(BYTES_UP_FRONT, cache);
            cache.put(self.record_key(stamp), &build);
        }
        Some(build)
    }
}

impl Fingerprint {
    /// Is the same for two builds only if their files have the same paths and contents.
    pub(super) fn identity(&self) -> Key {
        let aliases = lock(&self.aliases);
        let files = self.files.iter().zip(aliases.iter());
        let names: Vec<_> = files
            .map(|((path, stamp), alias)| (path, alias.unwrap_or(*stamp)))
            .collect();
        Key::of(&names)
    }

    fn is_current(&self) -> bool {
        self.files
            .iter()
            .all(|(path, stamp)| Stamp::of(path).ok() == Some(*stamp))
    }

    /// Adds to the allowance, and hashes the files that it then covers. Tells whether there were any.
    fn hash_files(&self, bytes: u64, cache: &Cache) -> bool {
        // While one thread hashes, the others go on with their commands.
        let Ok(mut allowance) = self.allowance.try_lock() else {
            return false;
        };
        *allowance = allowance.saturating_add(bytes);
        let mut has_hashed = false;
        for (index, (path, stamp)) in self.files.iter().enumerate() {
            if lock(&self.aliases)[index].is_none() && stamp.size() <= *allowance {
                *allowance -= stamp.size();
                let alias = first_stamp(path, *stamp, cache).unwrap_or(*stamp);
                lock(&self.aliases)[index] = Some(alias);
                has_hashed = true;
            }
        }
        has_hashed
    }
}

fn alias_key(stamp: Stamp) -> Key {
    Key::of(&("alias", stamp))
}

/// The first stamp under which the present contents of a file were hashed.
fn first_stamp(path: &Path, stamp: Stamp, cache: &Cache) -> Option<Stamp> {
    // Another tool may load the same library.
    if let Some(known) = cache.get(alias_key(stamp)) {
        return Some(known);
    }
    let contents = Key::of(&("contents", Key::of_file(path).ok()?));
    if Stamp::of(path).ok()? != stamp {
        return None;
    }
    let first = cache.get(contents).unwrap_or_else(|| {
        cache.put(contents, &stamp);
        stamp
    });
    cache.put(alias_key(stamp), &first);
    Some(first)
}
