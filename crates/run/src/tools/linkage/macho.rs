//! The linkage of a Mach-O program. Its loader cannot be asked, so this follows the load commands.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::macho::MachHeader64;
use object::read::macho::{FatArch, LoadCommandVariant, MachHeader, MachOFatFile32};
use object::{Endianness, FileKind, ReadCache};

use super::{Linkage, Source};
use crate::runner::Environment;

/// Libraries below these belong to the release of macOS, and need not exist as files.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/lib", "/System"];

/// What the load commands of one file name.
#[derive(Default)]
struct Commands {
    libraries: Vec<PathBuf>,
    run_paths: Vec<PathBuf>,
}

pub(super) fn linkage(program: &Path, environment: &Environment) -> Option<Linkage> {
    let mut libraries: Vec<PathBuf> = Vec::new();
    // Each file also searches the run paths of those that led to it.
    let mut unread = vec![(program.to_path_buf(), Vec::new())];
    while let Some((file, inherited)) = unread.pop() {
        let commands = Commands::of(&file)?;
        let locate = |path: &PathBuf| anchor(path, program, &file);
        let run_paths: Vec<PathBuf> = commands
            .run_paths
            .iter()
            .map(locate)
            .chain(inherited)
            .collect();
        for name in &commands.libraries {
            let mut candidates = overrides(name, environment);
            match name.strip_prefix("@rpath") {
                Ok(rest) => candidates.extend(run_paths.iter().map(|folder| folder.join(rest))),
                Err(_) => candidates.push(locate(name)),
            }
            let Some(library) = candidates.iter().find_map(|it| fs::canonicalize(it).ok()) else {
                candidates
                    .iter()
                    .find(|it| SYSTEM_FOLDERS.iter().any(|folder| it.starts_with(folder)))?;
                continue;
            };
            if !libraries.contains(&library) {
                libraries.push(library.clone());
                unread.push((library, run_paths.clone()));
            }
        }
    }
    Some(Linkage {
        libraries,
        symbols: None,
    })
}

/// Where the environment has the loader look first.
fn overrides(library: &Path, environment: &Environment) -> Vec<PathBuf> {
    let folders = environment
        .get("DYLD_LIBRARY_PATH")
        .into_iter()
        .flat_map(std::env::split_paths);
    folders
        .map(|folder| folder.join(library.file_name().unwrap_or_default()))
        .collect()
}

/// Resolves a path that starts from the folder of the program, or of the `file` that names it.
fn anchor(path: &Path, program: &Path, file: &Path) -> PathBuf {
    for (name, origin) in [("@executable_path", program), ("@loader_path", file)] {
        if let (Ok(rest), Some(folder)) = (path.strip_prefix(name), origin.parent()) {
            return folder.join(rest);
        }
    }
    path.into()
}

impl Commands {
    /// Those of every architecture in the file.
    fn of(file: &Path) -> Option<Self> {
        let source = ReadCache::new(File::open(file).ok()?);
        let mut commands = Self::default();
        match FileKind::parse(&source).ok()? {
            FileKind::MachO64 => commands.read(&source, 0)?,
            FileKind::MachOFat32 => {
                for slice in MachOFatFile32::parse(&source).ok()?.arches() {
                    commands.read(&source, slice.file_range().0)?;
                }
            }
            _ => return None,
        }
        Some(commands)
    }

    fn read(&mut self, source: &Source, offset: u64) -> Option<()> {
        let header = MachHeader64::<Endianness>::parse(source, offset).ok()?;
        let endian = header.endian().ok()?;
        let mut commands = header.load_commands(endian, source, offset).ok()?;
        while let Some(command) = commands.next().ok()? {
            let (list, text) = match command.variant().ok()? {
                LoadCommandVariant::Dylib(it) => (&mut self.libraries, it.dylib.name),
                LoadCommandVariant::Rpath(it) => (&mut self.run_paths, it.path),
                _ => continue,
            };
            list.push(OsStr::from_bytes(command.string(endian, text).ok()?).into());
        }
        Some(())
    }
}
