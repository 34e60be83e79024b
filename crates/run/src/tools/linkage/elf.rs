//! The linkage of an ELF program.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use recheck_base::pattern;

use super::{CachedFile, Linkage};
use crate::runner::Environment;
use crate::system;

pub(super) fn linkage(
    source: &CachedFile,
    program: &Path,
    environment: &Environment,
) -> Option<Linkage> {
    let header = FileHeader64::<Endianness>::parse(source).ok()?;
    let endian = header.endian().ok()?;
    let mut segments = header.program_headers(endian, source).ok()?.iter();
    let Some(loader) = segments.find_map(|segment| segment.interpreter(endian, source).ok()?)
    else {
        return Some(Linkage::default());
    };
    let sections = header.sections(endian, source).ok()?;
    let names = sections.section_by_name(endian, b".dynstr");
    Some(Linkage {
        libraries: loaded_libraries(Path::new(OsStr::from_bytes(loader)), program, environment)?,
        symbols: names
            .and_then(|(_, names)| names.data(endian, source).ok())
            .map(Vec::from),
    })
}

/// Asks the program's own loader, which lists the libraries without running anything.
fn loaded_libraries(
    loader: &Path,
    program: &Path,
    environment: &Environment,
) -> Option<Vec<PathBuf>> {
    let query = duct::cmd!(loader, "--list", program).full_env(environment.iter());
    let _spawning = system::exclusive_spawning();
    let list = query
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
