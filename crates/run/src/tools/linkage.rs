//! Reads from a program's file which libraries it loads, and what kind of program it is.

mod elf;
mod macho;

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::{FileKind, ReadCache};
use serde::{Deserialize, Serialize};

use crate::runner::Environment;

/// A file past this size holds a compiler, and is not searched for signs of one.
const MAX_WRAPPER_BYTES: u64 = 16 << 20;

const SANITIZER_LIBRARIES: &[&str] = &[
    "libasan",
    "libtsan",
    "libubsan",
    "liblsan",
    "libhwasan",
    "libclang_rt",
];
const SANITIZER_SYMBOLS: &[&str] = &[
    "__sanitizer_",
    "__asan_",
    "__tsan_",
    "__msan_",
    "__ubsan_",
    "__llvm_profile_",
];
const STARTING_SYMBOLS: &[&str] = &["exec", "posix_spawn", "system", "popen", "dlopen"];

type CachedFile = ReadCache<File>;

#[derive(Default)]
pub(super) struct Linkage {
    /// Every library that is a file, however indirectly it is loaded.
    pub(super) libraries: Vec<PathBuf>,
    /// The names of the symbols that it shares with them, if those tell all that it can do.
    symbols: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Nature {
    /// Whether a fork made just before `main` behaves as a new process.
    pub(super) is_forkable: bool,
    /// Whether it may hand its work to some other program.
    pub(super) may_be_wrapper: bool,
}

impl Linkage {
    /// `None` for a script, or a format that cannot be read.
    pub(super) fn of(program: &Path, environment: &Environment) -> Option<Self> {
        // A loader starts its search from the folder of the real file.
        let program = fs::canonicalize(program).ok()?;
        let source = ReadCache::new(File::open(&program).ok()?);
        match FileKind::parse(&source).ok()? {
            FileKind::Elf64 => elf::linkage(&source, &program, environment),
            _ => macho::linkage(&program, environment),
        }
    }

    pub(super) fn nature(&self, program: &Path) -> Nature {
        let is_sanitized = self.links(SANITIZER_LIBRARIES) || self.has_symbol(SANITIZER_SYMBOLS);
        let may_start_programs = self.symbols.is_none() || self.has_symbol(STARTING_SYMBOLS);
        let has_llvm = || {
            self.links(&["libLLVM"])
                || self.has_symbol(&["_ZN4llvm"])
                || program
                    .metadata()
                    .is_ok_and(|metadata| metadata.len() > MAX_WRAPPER_BYTES)
                || fs::read(program).is_ok_and(|bytes| bytes.contains_str("LLVM ERROR"))
        };
        Nature {
            is_forkable: self.links(&["libc.so.6"]) && !is_sanitized,
            may_be_wrapper: may_start_programs && !has_llvm(),
        }
    }

    fn links(&self, starts: &[&str]) -> bool {
        let mut files = self
            .libraries
            .iter()
            .filter_map(|library| library.file_name());
        files.any(|file| {
            starts
                .iter()
                .any(|start| file.as_bytes().starts_with_str(start))
        })
    }

    fn has_symbol(&self, parts: &[&str]) -> bool {
        let names = self.symbols.as_deref().unwrap_or_default();
        parts.iter().any(|part| names.contains_str(part))
    }
}
