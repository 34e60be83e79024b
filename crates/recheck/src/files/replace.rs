//! Replaces a test all at once or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::TempPath;
use xattr::FileExt;

use crate::{ErrorKind, system};

/// Gives the file that `path` leads to the text `new`, if it still holds `old`.
pub(crate) fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<(), ErrorKind> {
    let failed = || ErrorKind::io("write the test");
    let path = fs::canonicalize(path).map_err(failed())?;
    // Replacing a file needs no right to write it, so that is asked apart.
    let is_marked = fs::metadata(&path)
        .map_err(failed())?
        .permissions()
        .readonly();
    if is_marked || rustix::fs::access(&path, rustix::fs::Access::WRITE_OK).is_err() {
        return Err(ErrorKind::ReadOnly);
    }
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
        let mut staged = match system::create_unnamed(dir) {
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
        copy_attributes(path, &staged.file)?;
        if staged.name.is_some() {
            // These are network file systems, which report a full disk only now.
            staged.file.sync_data()?;
        }
        Ok(staged)
    }

    fn name(self, path: &Path) -> io::Result<TempPath> {
        let link = || {
            temporary_names().make_in(path.parent().unwrap_or(path), |name| {
                system::link(&self.file, name)
            })
        };
        self.name
            .map_or_else(|| link().map(|linked| linked.into_temp_path()), Ok)
    }
}

fn copy_attributes(from: &Path, to: &File) -> io::Result<()> {
    // A file system without extended attributes refuses to list them.
    for name in xattr::list(from).into_iter().flatten() {
        if let Some(value) = xattr::get(from, &name)?
            && to.get_xattr(&name)?.as_ref() != Some(&value)
        {
            to.set_xattr(&name, &value)?;
        }
    }
    Ok(())
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".recheck-");
    builder
}
