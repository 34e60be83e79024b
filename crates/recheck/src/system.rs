//! What is asked of the operating system.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD};

/// A file in `dir` that has no name, if the system has those.
#[cfg(target_os = "linux")]
pub(crate) fn create_unnamed(dir: &Path) -> Option<File> {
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
pub(crate) fn create_unnamed(_: &Path) -> Option<File> {
    None
}

/// Gives such a file a name.
pub(crate) fn link(file: &File, name: &Path) -> io::Result<()> {
    let own_path = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(rustix::fs::linkat(
        CWD,
        own_path,
        CWD,
        name,
        AtFlags::SYMLINK_FOLLOW,
    )?)
}

/// An environment variable, unless it is empty.
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
