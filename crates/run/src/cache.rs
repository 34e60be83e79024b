//! A store on disk whose entries are named by all that went into them.

mod observation;

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use observation::Observation;

use crate::system;

/// The part of this build that decides what a key covers and an entry holds. Whatever else a build
/// changes, a tool prints the same, so programs that embed the library keep their cache when rebuilt.
const KEY_RULES: &[&str] = &[
    env!("CARGO_PKG_VERSION"),
    include_str!("cache/observation.rs"),
    include_str!("session/clang.rs"),
    include_str!("session/comments.rs"),
    include_str!("session/inputs.rs"),
    include_str!("session/launch.rs"),
    include_str!("session/reuse.rs"),
    include_str!("session/test_file.rs"),
    include_str!("tools/executable.rs"),
];

/// Tells backup programs to pass over a folder. The signature is from <https://bford.info/cachedir/>.
const TAG_FILE: &str = "CACHEDIR.TAG";
const TAG: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# This folder is a cache of recheck.\n";

/// Each shard keeps to its share of the capacity, so no writer ever lists the whole cache.
const SHARDS: u64 = 256;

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

    /// The digest of a file's bytes, however large it is.
    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(path)?)?;
        Ok(Self(hasher.finalize().into()))
    }
}

/// A bounded store that any number of processes can share. A damaged entry is a miss.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
    entries: PathBuf,
    capacity: u64,
    /// What every entry depends on: this build and this machine.
    salt: Key,
}

impl Cache {
    /// The default capacity, in bytes.
    pub const DEFAULT_CAPACITY: u64 = 4 << 30;

    /// A cache of about `capacity` bytes in `dir`, which is created on the first write.
    pub fn new(dir: &Path, capacity: u64) -> Self {
        // The host's processor is the default of some tools, and a home folder can be shared.
        let salt = Key::of(&(KEY_RULES, system::machine()));
        Self {
            dir: dir.into(),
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
        let tag = self.dir.join(TAG_FILE);
        if fs::read(&tag).is_ok_and(|text| text == TAG.as_bytes()) {
            fs::remove_file(tag)?;
        }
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

    /// The value that was put under `key`, if it is still there.
    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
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

    /// Stores a value. A cache that cannot be written only costs time, so errors are dropped.
    pub fn put(&self, key: Key, value: &impl Serialize) {
        let _ = self.try_put(key, value);
    }

    fn try_put(&self, key: Key, value: &impl Serialize) -> io::Result<()> {
        let packed = lz4_flex::block::compress_prepend_size(
            &postcard::to_vec(value).map_err(io::Error::other)?,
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
        let mut file = create().or_else(|_| self.create_shard(shard).and_then(|()| create()))?;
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

    fn create_shard(&self, shard: &Path) -> io::Result<()> {
        system::create_private_folders(shard)?;
        // A folder that holds files of the user's must still be backed up.
        let is_ours = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| entry.path() == self.entries || entry.file_name() == TAG_FILE)
        };
        let tagged = if fs::read_dir(&self.dir)?.all(is_ours) {
            &self.dir
        } else {
            &self.entries
        };
        let tag = tagged.join(TAG_FILE);
        if tag.exists() {
            Ok(())
        } else {
            fs::write(tag, TAG)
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
