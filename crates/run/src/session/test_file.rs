//! One text of a test, on disk or only in memory, and the private folder that its commands run in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fs, io};

use bstr::ByteSlice;
use recheck_base::{Bytes, lock};
use serde_json::json;
use tempfile::TempDir;

use super::comments::{Digests, Syntax};
use crate::cache::Key;
use crate::error::Error;
use crate::system::{self, Stamp};

/// A path in a temporary folder of its own, which is made on first use.
#[derive(Debug, Default)]
struct Private(OnceLock<Result<(TempDir, PathBuf), Error>>);

impl Private {
    /// `fill` is given the new folder, and returns the path.
    fn get(&self, fill: impl FnOnce(&Path) -> io::Result<PathBuf>) -> Result<&Path, Error> {
        let make = || {
            let folder = system::temporary_folder()?;
            let path = fill(&folder.path().canonicalize()?)?;
            Ok((folder, path))
        };
        let made = self
            .0
            .get_or_init(|| make().map_err(Error::io("create a temporary file")));
        made.as_ref()
            .map(|(_, path)| path.as_path())
            .map_err(Error::clone)
    }

    fn if_made(&self) -> Option<&Path> {
        self.0.get()?.as_ref().ok().map(|(_, path)| path.as_path())
    }
}

/// One text of a test. Commands see this text at `%s`, whatever the file holds.
#[derive(Debug)]
pub struct TestFile {
    path: PathBuf,
    text: Bytes,
    stamp: Option<Stamp>,
    scratch: Private,
    copy: Private,
    expendable_copy: Private,
    overlay: Private,
    /// Each path elsewhere that a command has written, with the private one that stands for it.
    diversions: Mutex<Vec<(PathBuf, PathBuf)>>,
    digests: Digests,
}

impl TestFile {
    /// A test at the absolute `path`. If `text` was read from there, `stamp` is the file's from before.
    pub fn new(path: PathBuf, text: Bytes, stamp: Option<Stamp>) -> Self {
        Self {
            path,
            text,
            stamp,
            scratch: Private::default(),
            copy: Private::default(),
            expendable_copy: Private::default(),
            overlay: Private::default(),
            diversions: Mutex::default(),
            digests: Digests::default(),
        }
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text.
    pub fn text(&self) -> &Bytes {
        &self.text
    }

    pub(super) fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(super) fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    pub(super) fn digest(&self, syntax: Syntax) -> Key {
        self.digests.get(syntax, &self.text)
    }

    /// Whether the file at the path holds this text.
    pub(super) fn is_saved(&self) -> bool {
        self.stamp.is_some() && Stamp::of(&self.path).ok() == self.stamp
    }

    /// The working directory of commands, and the home of `%t`.
    pub(super) fn scratch(&self) -> Result<&Path, Error> {
        self.scratch.get(|folder| Ok(folder.into()))
    }

    /// That folder, without what earlier commands left in it.
    pub(super) fn empty_scratch(&self) -> Result<&Path, Error> {
        let scratch = self.scratch()?;
        lock(&self.diversions).clear();
        let remove = |entry: io::Result<fs::DirEntry>| {
            let path = entry?.path();
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))
        };
        let emptied = fs::read_dir(scratch).and_then(|mut entries| entries.try_for_each(remove));
        emptied
            .map(|()| scratch)
            .map_err(Error::io("empty a temporary folder"))
    }

    /// Whether `path` lies in that folder, where all files come from the test's own commands.
    pub(super) fn is_in_scratch(&self, path: &Path) -> bool {
        let is_below = |scratch| path.starts_with(scratch) && !path.iter().any(|part| part == "..");
        self.scratch.if_made().is_some_and(is_below)
    }

    /// From now on a private path stands for `path`, and for all below it. A file there is copied.
    pub(super) fn divert(&self, path: PathBuf) -> Result<(), Error> {
        let mut diversions = lock(&self.diversions);
        if diversions.iter().any(|(real, _)| path.starts_with(real)) {
            return Ok(());
        }
        let folder = self
            .scratch()?
            .join(format!(".diverted-{}", diversions.len()));
        fs::create_dir_all(&folder).map_err(Error::io("create a temporary folder"))?;
        let private = folder.join(path.file_name().unwrap_or_default());
        if path.is_file() {
            fs::copy(&path, &private)
                .map_err(Error::io(format_args!("copy {}", path.display())))?;
        }
        diversions.push((path, private));
        Ok(())
    }

    pub(super) fn has_diversions(&self) -> bool {
        !lock(&self.diversions).is_empty()
    }

    /// The private path that stands for `path`, if one does.
    pub(super) fn diverted(&self, path: &Path) -> Option<PathBuf> {
        lock(&self.diversions).iter().find_map(|(real, private)| {
            let below = path.strip_prefix(real).ok()?;
            Some(private.components().chain(below.components()).collect())
        })
    }

    /// A private file with the same name and text.
    pub(super) fn copy(&self) -> Result<&Path, Error> {
        self.copy.get(|folder| self.write_copy(folder))
    }

    /// A second private file with the same name and text, for programs that may change it.
    pub(super) fn expendable_copy(&self) -> Result<&Path, Error> {
        self.expendable_copy.get(|folder| self.write_copy(folder))
    }

    /// The copy's path is made as long as the real one, as a tool may print that length.
    fn write_copy(&self, folder: &Path) -> io::Result<PathBuf> {
        const MAX_NAME_BYTES: usize = 255;
        let spare = self
            .dir()
            .as_os_str()
            .len()
            .saturating_sub(folder.as_os_str().len() + 1);
        let folder = folder.join("_".repeat(spare.min(MAX_NAME_BYTES)));
        fs::create_dir_all(&folder)?;
        let path = folder.join(self.name());
        fs::write(&path, &*self.text)?;
        Ok(path)
    }

    /// A file for Clang's `-ivfsoverlay`, which puts this text at the real path.
    pub(super) fn overlay(&self) -> Result<&Path, Error> {
        self.overlay.get(|folder| {
            let (text, overlay) = (folder.join("text"), folder.join("overlay.yaml"));
            fs::write(&text, &*self.text)?;
            let [name, contents] = [&self.path, &text].map(|path| path.to_string_lossy());
            let file = json!({"type": "file", "name": name, "external-contents": contents});
            let description = json!({"version": 0, "use-external-names": false, "roots": [file]});
            fs::write(&overlay, description.to_string())?;
            Ok(overlay)
        })
    }

    /// A tool's `output`, with the real path wherever it names one that stands in for it.
    pub(super) fn with_real_path(&self, mut output: Vec<u8>) -> Vec<u8> {
        let mut stand_ins = lock(&self.diversions).clone();
        for copy in [&self.copy, &self.expendable_copy] {
            stand_ins.extend(copy.if_made().map(|copy| (self.path.clone(), copy.into())));
        }
        for (real, private) in &stand_ins {
            let [real, private] = [real, private].map(|path| path.as_os_str().as_encoded_bytes());
            // Offsets within binary output must stay as they are.
            if output.contains_str(private) && (private.len() == real.len() || !output.contains(&0))
            {
                output = output.replace(private, real);
            }
        }
        output
    }
}
