//! A store on disk whose entries are named by all that went into them.

mod comments;
mod inputs;

use std::fs::{self, DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use comments::Digests;
pub(crate) use inputs::{Inputs, fingerprint};

/// The part of this build that decides what a key covers. Whatever else a build changes, a tool prints
/// the same, so programs that embed the library keep their cache when they are rebuilt.
const KEY_RULES: [&str; 3] = [
    env!("CARGO_PKG_VERSION"),
    include_str!("cache/inputs.rs"),
    include_str!("cache/comments.rs"),
];

/// Each shard keeps to its share of the capacity, so no writer ever lists the whole cache.
const SHARDS: u64 = 256;

/// Starts of the names of variables that differ between terminals or hook runs, and that no tool reads.
#[rustfmt::skip]
const IRRELEVANT_VARIABLES: &[&str] = &[
    "_", "CARGO", "CI_", "COLORTERM", "COLUMNS", "DBUS_", "DISPLAY", "GITHUB_", "GIT_", "HYPERFINE_", "INVOCATION_ID",
    "JOURNAL_STREAM", "LINES", "LS_COLORS", "NO_COLOR", "OLDPWD", "PRE_COMMIT", "PWD", "PYENV_", "PYTEST_", "PYTHON",
    "RECHECK_", "RUNNER_", "SHLVL", "SSH_", "STY", "TERM", "TMUX", "VIRTUAL_ENV", "VSCODE_", "WINDOW", "XDG_SESSION_",
];

/// A collision-resistant digest of some values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 32]);

impl Key {
    /// The digest of `value`. It is stable only within one build of the program.
    pub fn of(value: &(impl Hash + ?Sized)) -> Self {
        struct Blake3(blake3::Hasher);
        impl Hasher for Blake3 {
            fn write(&mut self, bytes: &[u8]) {
                self.0.update(bytes);
            }
            fn finish(&self) -> u64 {
                self.0.count()
            }
        }
        let mut hasher = Blake3(blake3::Hasher::new());
        value.hash(&mut hasher);
        Self(hasher.0.finalize().into())
    }
}

/// A bounded store that any number of processes can share. A damaged entry is a miss.
#[derive(Clone, Debug)]
pub struct Cache {
    entries: PathBuf,
    capacity: u64,
    /// What every entry depends on: this build, this machine, and the environment.
    salt: Key,
}

impl Cache {
    /// The default capacity, in bytes.
    pub const DEFAULT_CAPACITY: u64 = 4 << 30;

    /// A cache of about `capacity` bytes in `dir`, which is created on the first write.
    pub fn new(dir: &Path, capacity: u64) -> Self {
        let mut environment: Vec<_> = std::env::vars_os().collect();
        environment.retain(|(name, _)| {
            !IRRELEVANT_VARIABLES
                .iter()
                .any(|start| name.as_bytes().starts_with_str(start))
        });
        // PATH only selects tools, and every key names the tool that it selected.
        environment.retain(|(name, _)| name != "PATH");
        environment.sort();
        // The host's processor is the default of some tools, and a home folder can be shared.
        let host = rustix::system::uname();
        let salt = Key::of(&(KEY_RULES, host.nodename(), environment));
        Self {
            entries: dir.join("recheck-entries"),
            capacity,
            salt,
        }
    }

    /// Removes every entry, and nothing else in the folder.
    ///
    /// # Errors
    ///
    /// Fails if an entry cannot be removed.
    pub fn clean(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.entries).or_else(|error| {
            if self.entries.exists() {
                Err(error)
            } else {
                Ok(())
            }
        })
    }

    /// The entry's path, and the key of its checksum.
    fn locate(&self, key: Key) -> (PathBuf, [u8; 32]) {
        let name = Key::of(&(self.salt, key)).0;
        let hex = blake3::Hash::from_bytes(name).to_hex();
        (self.entries.join(&hex[..2]).join(&hex[2..]), name)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (path, name) = self.locate(key);
        let mut file = File::open(path).ok()?;
        let mut entry = Vec::new();
        io::Read::read_to_end(&mut file, &mut entry).ok()?;
        let (checksum, packed) = entry.split_first_chunk()?;
        if blake3::keyed_hash(&name, packed) != *checksum {
            return None;
        }
        // The time of modification stands for that of the last use, to the hour.
        if file
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .is_ok_and(|age| age > Duration::from_secs(3600))
        {
            let _ = file.set_modified(SystemTime::now());
        }
        postcard::from_bytes(&lz4_flex::block::decompress_size_prepended(packed).ok()?).ok()
    }

    /// A cache that cannot be written only costs time, so errors are dropped.
    pub(crate) fn put(&self, key: Key, value: &impl Serialize) {
        let _ = self.try_put(key, value);
    }

    fn try_put(&self, key: Key, value: &impl Serialize) -> io::Result<()> {
        let packed = lz4_flex::block::compress_prepend_size(
            &postcard::to_stdvec(value).map_err(io::Error::other)?,
        );
        let (path, name) = self.locate(key);
        let (shard, share) = (
            path.parent().unwrap_or(&self.entries),
            self.capacity / SHARDS,
        );
        if packed.len() as u64 > share {
            return Ok(());
        }

        let create = || tempfile::NamedTempFile::new_in(shard);
        let mut file = create().or_else(|_| {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(shard)
                .and(create())
        })?;
        file.write_all(&[blake3::keyed_hash(&name, &packed).as_bytes(), &packed[..]].concat())?;
        file.persist(&path)?;

        // The odds grow with the entry, so a shard is trimmed about once per sixteenth of its share.
        let dice = u64::from(u32::from_le_bytes([name[1], name[2], name[3], name[4]]));
        if dice % (share / 16).max(1) < size_on_disk(packed.len() as u64) {
            trim(shard, share)
        } else {
            Ok(())
        }
    }
}

fn size_on_disk(len: u64) -> u64 {
    len.next_multiple_of(4096)
}

/// Removes the least recently used entries of a shard until the rest fit in `share`.
fn trim(shard: &Path, share: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((
            std::cmp::Reverse(metadata.modified().ok()?),
            size_on_disk(metadata.len()),
            entry.path(),
        ))
    };
    let mut entries: Vec<_> = fs::read_dir(shard)?
        .flatten()
        .filter_map(describe)
        .collect();
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > share {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
