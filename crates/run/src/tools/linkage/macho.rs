//! The linkage of a Mach-O program. Its loader cannot be asked, so this follows the load commands.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::macho::MachHeader64;
use object::read::macho::{FatArch, LoadCommandVariant, MachHeader, MachOFatFile32};
use object::{Endianness, FileKind, ReadCache};

use super::{CachedFile, Linkage};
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
            let Some(library) = candidates
                .iter()
                .find_map(|candidate| fs::canonicalize(candidate).ok())
            else {
                candidates.iter().find(|candidate| {
                    SYSTEM_FOLDERS
                        .iter()
                        .any(|folder| candidate.starts_with(folder))
                })?;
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
    /// The load commands of every architecture in the file.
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

    fn read(&mut self, source: &CachedFile, offset: u64) -> Option<()> {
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::tools::executable::Executable;

    /// Runs one of LLVM's tools in `dir`.
    fn run(dir: &Path, command: &str) {
        let bin = std::env::var_os("RECHECK_LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
        let (tool, args) = command.split_once(' ').unwrap();
        duct::cmd(Path::new(&bin).join(tool), args.split(' '))
            .dir(dir)
            .run()
            .unwrap();
    }

    fn link(dir: &Path, arch: &str, source: &str, args: &str) {
        fs::write(dir.join("a.c"), source).unwrap();
        run(
            dir,
            &format!("clang --target={arch}-apple-macos13 -fno-stack-protector -c a.c"),
        );
        run(
            dir,
            &format!("ld64.lld -arch {arch} -platform_version macos 13 13 a.o {args}"),
        );
    }

    #[test]
    fn a_tool_is_known_by_every_library_that_it_loads() {
        let temporary = tempfile::tempdir().unwrap();
        let dir = &temporary.path().canonicalize().unwrap();
        for folder in ["bin", "lib"] {
            fs::create_dir(dir.join(folder)).unwrap();
        }
        let library = |source: &str, name: &str, id: &str, needs: &str| {
            link(
                dir,
                "arm64",
                source,
                &format!("-dylib -o {name} -install_name {id}{needs}"),
            );
        };
        let inner = |source| library(source, "lib/libinner.dylib", "@rpath/libinner.dylib", "");
        inner("int inner = 1;");
        library("", "system.dylib", "/usr/lib/libAbsent.dylib", "");
        library(
            "",
            "lib/libLLVM.dylib",
            "@rpath/libLLVM.dylib",
            " lib/libinner.dylib",
        );
        let main = "int main(void) { return 0; }";
        link(
            dir,
            "arm64",
            main,
            "-o bin/llc lib/libLLVM.dylib system.dylib -rpath @loader_path/../lib",
        );
        link(dir, "x86_64", main, "-o other");
        run(dir, "llvm-lipo -create other bin/llc -output bin/universal");

        let environment = Environment::default();
        for tool in ["bin/llc", "bin/universal"] {
            let libraries = Linkage::of(&dir.join(tool), &environment)
                .unwrap()
                .libraries;
            assert_eq!(
                libraries,
                ["lib/libLLVM.dylib", "lib/libinner.dylib"].map(|name| dir.join(name))
            );
        }

        let llc = Executable::new(dir.join("bin/llc"), Arc::new(environment), None);
        let before = llc.inspect().unwrap();
        assert!(!before.nature.may_be_wrapper && !before.nature.is_forkable);
        inner("int inner = 2;");
        assert_ne!(llc.inspect().unwrap().identity(), before.identity());
        fs::remove_file(dir.join("lib/libinner.dylib")).unwrap();
        assert!(llc.inspect().is_none());
    }
}
