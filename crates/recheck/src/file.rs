//! Reads a test, and replaces it all at once or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use recheck_run::Stamp;
use tempfile::TempPath;

use crate::ErrorKind;

/// LLVM's largest tests have about a twentieth of this.
pub(crate) const MAX_BYTES: u64 = 256 << 20;

/// Enough to hold the telling part of a header.
const HEAD_BYTES: u64 = 512;

/// A file of which only the start has been read.
pub(crate) struct Opened {
    file: File,
    len: u64,
    stamp: Stamp,
    bytes: Vec<u8>,
}

impl Opened {
    pub(crate) fn new(path: &Path) -> Result<Self, ErrorKind> {
        let open = || {
            // Looking first avoids waiting for ever on a named pipe.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let file = File::open(path)?;
            let (metadata, mut bytes) = (file.metadata()?, Vec::with_capacity(HEAD_BYTES as usize));
            (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
            Ok(Self {
                file,
                len: metadata.len(),
                stamp: Stamp::from(&metadata),
                bytes,
            })
        };
        open().map_err(ErrorKind::io("read the test"))
    }

    pub(crate) fn head(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn read(mut self) -> Result<(Vec<u8>, Stamp), ErrorKind> {
        if self.len > MAX_BYTES {
            return Err(ErrorKind::TooLarge);
        }
        self.file
            .read_to_end(&mut self.bytes)
            .map_err(ErrorKind::io("read the test"))?;
        Ok((self.bytes, self.stamp))
    }
}

/// Gives the file that `path` leads to the text `new`, if it still holds `old`.
pub(crate) fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), ErrorKind> {
    let failed = || ErrorKind::io("write the test");
    let path = fs::canonicalize(path).map_err(failed())?;
    let staged = Staged::new(&path, new).map_err(failed())?;
    match fs::read(&path).map_err(failed())? {
        present if present == old => staged
            .name(&path)
            .and_then(|name| Ok(name.persist(&path)?))
            .map_err(failed()),
        present if present == new => Ok(()),
        _ => Err(ErrorKind::Edited),
    }
}

/// The new text beside the test. Where the system allows, it has no name until the last moment, so
/// that a killed process leaves nothing behind.
struct Staged {
    file: File,
    name: Option<TempPath>,
}

impl Staged {
    fn new(path: &Path, text: &[u8]) -> io::Result<Self> {
        let dir = path.parent().unwrap_or(path);
        let named = || {
            temporary_names()
                .tempfile_in(dir)
                .map(|file| file.into_parts())
        };
        let mut staged = match unnamed::create(dir) {
            Some(file) => Self { file, name: None },
            None => named().map(|(file, name)| Self {
                file,
                name: Some(name),
            })?,
        };
        staged.file.write_all(text)?;
        let original = fs::metadata(path)?;
        // Only root may give a file away, and the text matters more than the owner.
        let _ = fchown(&staged.file, Some(original.uid()), Some(original.gid()));
        staged.file.set_permissions(original.permissions())?;
        if staged.name.is_some() {
            // These are network file systems, which report a full disk only now.
            staged.file.sync_data()?;
        }
        Ok(staged)
    }

    fn name(self, path: &Path) -> io::Result<TempPath> {
        let link = || {
            temporary_names().make_in(path.parent().unwrap_or(path), |name| {
                unnamed::link(&self.file, name)
            })
        };
        self.name
            .map_or_else(|| link().map(|linked| linked.into_temp_path()), Ok)
    }
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".recheck-");
    builder
}

mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD};

    #[cfg(target_os = "linux")]
    pub(super) fn create(dir: &Path) -> Option<File> {
        use rustix::fs::{Mode, OFlags};
        let file = rustix::fs::open(
            dir,
            OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC,
            Mode::RUSR | Mode::WUSR,
        );
        file.ok()
            .filter(|_| Path::new("/proc/self/fd").exists())
            .map(File::from)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        let own_path = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(
            CWD,
            own_path,
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }
}
