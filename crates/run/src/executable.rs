//! Tells which build of a program would run: the file itself, and every library that it loads.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSymbol, ReadCache};

use crate::{Key, Stamp, lock, pattern};

pub(crate) struct Executable {
    path: PathBuf,
    last_seen: Mutex<Option<Sighting>>,
}

/// The stamp of the program, and its build if that can be told.
type Sighting = (Option<Stamp>, Option<Arc<Build>>);

pub(crate) struct Build {
    files: Vec<PathBuf>,
    /// Changes when any of the files does.
    pub(crate) key: Key,
    /// Whether a fork made just before `main` behaves as a new process.
    pub(crate) is_forkable: bool,
    /// Whether it may hand its work to some other program.
    pub(crate) may_be_wrapper: bool,
}

impl Executable {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self {
            path,
            last_seen: Mutex::default(),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The present build, or `None` for a script or a format that cannot be read.
    pub(crate) fn inspect(&self) -> Option<Arc<Build>> {
        let last_seen = lock(&self.last_seen).clone();
        if let Some(build) = self.still_holds(last_seen.as_ref()) {
            return build;
        }
        // Only one thread asks the loader, and the others then find its answer.
        let mut last_seen = lock(&self.last_seen);
        self.still_holds(last_seen.as_ref()).unwrap_or_else(|| {
            last_seen
                .insert((
                    Stamp::of(&self.path).ok(),
                    read_build(&self.path).map(Arc::new),
                ))
                .1
                .clone()
        })
    }

    fn still_holds(&self, sighting: Option<&Sighting>) -> Option<Option<Arc<Build>>> {
        let (stamp, build) = sighting?;
        let holds = build.as_ref().map_or_else(
            || *stamp == Stamp::of(&self.path).ok(),
            |it| stamps(&it.files) == it.key,
        );
        holds.then(|| build.clone())
    }
}

fn stamps(files: &[PathBuf]) -> Key {
    Key::of(
        &files
            .iter()
            .map(|file| (file, Stamp::of(file).ok()))
            .collect::<Vec<_>>(),
    )
}

fn read_build(path: &Path) -> Option<Build> {
    let data = ReadCache::new(File::open(path).ok()?);
    let elf = ElfFile64::<Endianness, _>::parse(&data).ok()?;
    let loader = elf
        .elf_program_headers()
        .iter()
        .find_map(|segment| segment.interpreter(elf.endian(), &data).ok()?);
    let libraries = match loader {
        Some(loader) => loaded_libraries(Path::new(OsStr::from_bytes(loader)), path)?,
        None => Vec::new(),
    };

    let links = |names: &[&str]| {
        let mut files = libraries.iter().filter_map(|library| library.file_name());
        files.any(|file| {
            names
                .iter()
                .any(|name| file.as_bytes().starts_with_str(name))
        })
    };
    let has_symbol = |names: &[&str]| {
        let mut symbols = elf
            .dynamic_symbols()
            .filter_map(|symbol| symbol.name_bytes().ok());
        symbols.any(|symbol| names.iter().any(|name| symbol.starts_with_str(name)))
    };
    let is_sanitized = links(&[
        "libasan",
        "libtsan",
        "libubsan",
        "liblsan",
        "libhwasan",
        "libclang_rt",
    ]) || has_symbol(&[
        "__sanitizer_",
        "__asan_",
        "__tsan_",
        "__msan_",
        "__ubsan_",
        "__llvm_profile_",
    ]);
    let has_llvm = || {
        links(&["libLLVM"])
            || has_symbol(&["_ZN4llvm"])
            || fs::read(path).is_ok_and(|bytes| bytes.contains_str("LLVM ERROR"))
    };
    let may_start_programs =
        loader.is_none() || has_symbol(&["exec", "posix_spawn", "system", "popen", "dlopen"]);

    let is_forkable = links(&["libc.so.6"]) && !is_sanitized;
    let may_be_wrapper = may_start_programs && !has_llvm();
    let files: Vec<PathBuf> = [path.into()].into_iter().chain(libraries).collect();
    Some(Build {
        key: stamps(&files),
        files,
        is_forkable,
        may_be_wrapper,
    })
}

/// Asks the program's own loader, which lists the libraries without running anything.
fn loaded_libraries(loader: &Path, program: &Path) -> Option<Vec<PathBuf>> {
    let program = fs::canonicalize(program).ok()?; // `$ORIGIN` is the folder of the real file.
    let list = duct::cmd!(loader, "--list", program)
        .stdin_null()
        .stderr_null()
        .stdout_capture()
        .run()
        .ok()?;
    let paths = pattern!(r"(?m)^\s*(?:\S+ => )?(/.*) \(0x[0-9a-f]+\)$").captures_iter(&list.stdout);
    Some(
        paths
            .map(|found| OsStr::from_bytes(&found[1]).into())
            .collect(),
    )
}
