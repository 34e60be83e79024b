//! What differs between systems, or goes beyond the portable part of the standard library.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use recheck_base::lock;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

const IS_MACOS: bool = cfg!(target_os = "macos");

/// The system's name in lit's features.
pub(crate) const NAME: &str = if IS_MACOS {
    "darwin"
} else {
    std::env::consts::OS
};

pub(crate) const BYTE_ORDER: &str = if cfg!(target_endian = "little") {
    "little"
} else {
    "big"
};

/// The mode of a folder that is only the user's.
const PRIVATE: u32 = 0o700;

/// What the file system changes whenever a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    file: (u64, u64),
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The present stamp of the file that `path` leads to.
    pub fn of(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|metadata| Self::from(&metadata))
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Whether the file has been as it is since before `time`.
    pub(crate) fn predates(&self, time: SystemTime) -> bool {
        let (seconds, nanoseconds) = self.changed;
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        time.duration_since(SystemTime::UNIX_EPOCH)
            .is_ok_and(|time| changed < time)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            file: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// The machine's name, and on macOS the release, which stands for libraries that are not files.
pub(crate) fn machine() -> (Vec<u8>, Option<Vec<u8>>) {
    let host = rustix::system::uname();
    let release = IS_MACOS.then(|| host.version().to_bytes().to_vec());
    (host.nodename().to_bytes().to_vec(), release)
}

/// To be held from opening a child's pipes until it has started.
///
/// macOS marks a pipe as close-on-exec in a second step. A child that another thread started in
/// between would keep the pipe open.
pub(crate) fn exclusive_spawning() -> Option<MutexGuard<'static, ()>> {
    static SPAWNING: Mutex<()> = Mutex::new(());
    IS_MACOS.then(|| lock(&SPAWNING))
}

/// Kills the process with this ID, and all others in the group that it leads.
pub(crate) fn kill_group(leader: u32) {
    if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
}

pub(crate) fn create_private_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE).create(path)
}

pub(crate) fn temporary_folder() -> io::Result<TempDir> {
    let permissions = fs::Permissions::from_mode(PRIVATE);
    tempfile::Builder::new()
        .prefix("recheck-")
        .permissions(permissions)
        .tempdir()
}
