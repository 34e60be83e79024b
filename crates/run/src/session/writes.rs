//! What a command says that it will write. Only the test's private folder is ever written.
//!
//! A new file elsewhere is diverted into that folder. A command that would change an old one is refused.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use recheck_base::tool::{self, Trait, Writes};

use super::TestFile;
use super::call::{Argument, Call};
use crate::error::Error;

const OUTPUT_OPTIONS: &[&str] = &[
    "MF",
    "dependency-file",
    "o",
    "opt-record-file",
    "output",
    "serialize-diagnostic-file",
    "split-dwarf-output",
    "stats-file",
];

impl Call<'_> {
    fn writes(&self) -> Writes {
        // One known program may stand in for another, as in `--llc-binary cat`.
        let file = self
            .tool
            .path()
            .and_then(Path::file_name)
            .and_then(|name| name.to_str());
        match (
            tool::named(tool::name(file.unwrap_or_default())).writes,
            self.tool.row.writes,
        ) {
            (Writes::Unknown, Writes::Unknown)
                if self.tool.name.starts_with("llvm-") && self.has_output_option() =>
            {
                Writes::Options
            }
            (Writes::Unknown, writes) | (writes, _) => writes,
        }
    }

    /// Whether [`Self::outputs`] are all that it writes, so that it can be shown the user's files.
    pub(super) fn declares_outputs(&self) -> bool {
        !matches!(self.writes(), Writes::Unknown | Writes::AnyFile)
    }

    fn has_output_option(&self) -> bool {
        self.arguments().any(|arg| arg.option() == b"o")
    }

    pub(super) fn outputs(&self) -> Vec<&Path> {
        // `touch -r` only reads the file after it.
        let is_operand = |arg: &Argument<'_>| {
            !arg.is_option() && (self.tool.name != "touch" || arg.previous != b"-r")
        };
        let operands = self.arguments().filter(is_operand).map(Argument::path);
        let is_in_place =
            |arg: Argument<'_>| arg.text.starts_with(b"-i") || arg.text.starts_with(b"--in-place");
        match self.writes() {
            Writes::Options | Writes::Unknown | Writes::AnyFile => {
                self.arguments().filter_map(output_of).collect()
            }
            Writes::Operands => operands.collect(),
            Writes::LastOperand => operands.last().into_iter().collect(),
            Writes::InPlace if self.arguments().any(is_in_place) => {
                operands.filter(|operand| operand.is_file()).collect()
            }
            Writes::InPlace | Writes::Nothing => Vec::new(),
        }
    }

    /// Keeps its outputs in the private folder, and has it read what was diverted there.
    pub(super) fn confine(&mut self) -> Result<(), Error> {
        let (test, name, used_dir) = (self.test, self.tool.name.as_str(), self.used_dir);
        let absolute =
            |path: &Path| Ok::<_, Error>(used_dir.map_or_else(|| test.scratch(), Ok)?.join(path));
        let locate = |path: PathBuf| match (path.parent(), path.file_name()) {
            (Some(folder), Some(file))
                if tool::named(name).has(Trait::ChangesLinks)
                    && !path.as_os_str().as_bytes().ends_with(b"/") =>
            {
                resolve(folder).join(file)
            }
            _ => resolve(&path),
        };
        for output in self.outputs().into_iter().filter(|path| !is_device(path)) {
            claim(test, name, locate(absolute(output)?))?;
        }
        if self.writes() == Writes::AnyFile {
            for arg in self.arguments() {
                let path = resolve(&absolute(arg.file())?);
                let is_new = arg.file().is_absolute()
                    && !path.exists()
                    && path.parent().is_some_and(Path::is_dir);
                if (path.is_file() || is_new) && path != test.path() && !test.is_in_scratch(&path) {
                    test.divert(path)?;
                }
            }
        }
        if !test.has_diversions() {
            return Ok(());
        }
        for arg in &mut self.args {
            let argument = Argument {
                previous: b"",
                text: arg.as_bytes(),
            };
            if let Some(private) = test.diverted(&locate(absolute(argument.file())?)) {
                let option =
                    &argument.text[..argument.text.len() - argument.file().as_os_str().len()];
                *arg = OsString::from_vec([option, private.as_os_str().as_bytes()].concat());
            }
        }
        Ok(())
    }

    /// Whether it is given an input of the user's and no output, so that it would write beside that.
    pub(super) fn writes_beside_input(&self) -> bool {
        let is_users_file =
            |path: &Path| path.is_absolute() && !self.test.is_in_scratch(path) && path.is_file();
        let is_input = |arg: Argument<'_>| {
            let path = self.used_dir.unwrap_or(Path::new("")).join(arg.path());
            !arg.is_option()
                && (path == self.test.path() || self.stdin.is_empty() && is_users_file(&path))
        };
        let has_result = match self.tool.name.as_str() {
            "llc" => !self
                .arguments()
                .any(|arg| arg.option() == b"filetype" && arg.value() == b"null"),
            "clang" => {
                ["-S", "-emit-llvm", "-emit-llvm-bc", "-emit-obj"]
                    .iter()
                    .any(|flag| self.has_argument(flag))
                    && self.has_argument("-cc1")
                    && !self.has_argument("-fsyntax-only")
            }
            "llvm-as" | "llvm-dis" => !self
                .arguments()
                .any(|arg| arg.text.ends_with(b"-disable-output")),
            _ => false,
        };
        has_result
            && self.writes() != Writes::Nothing
            && !self.has_output_option()
            && self.arguments().any(is_input)
    }
}

/// The file that a redirection of `program` to the absolute `path` is to write.
pub(super) fn redirected_output(
    test: &TestFile,
    program: &str,
    path: PathBuf,
) -> Result<PathBuf, Error> {
    if !is_device(&path) {
        claim(test, program, resolve(&path))?;
    }
    Ok(private_or_same(test, path))
}

/// Where the file at the absolute `path` really is.
pub(super) fn private_or_same(test: &TestFile, path: PathBuf) -> PathBuf {
    let private = test
        .has_diversions()
        .then(|| test.diverted(&resolve(&path)));
    private.flatten().unwrap_or(path)
}

fn is_device(path: &Path) -> bool {
    const DEVICES: [&str; 4] = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/full"];
    DEVICES.iter().any(|device| path == Path::new(device))
}

/// Makes it safe for `program` to be told to write `path`, which has no links.
fn claim(test: &TestFile, program: &str, path: PathBuf) -> Result<(), Error> {
    if test.is_in_scratch(&path) || test.diverted(&path).is_some() {
        Ok(())
    } else if path.symlink_metadata().is_ok() || path == test.path() {
        Err(Error::WritesUserFile {
            program: program.into(),
            path,
        })
    } else {
        test.divert(path)
    }
}

fn output_of(arg: Argument<'_>) -> Option<&Path> {
    // A flag such as `-disable-output` has no value, so only `=` shows that an unknown option has one.
    let option = arg.option();
    let is_output = OUTPUT_OPTIONS.iter().any(|name| option == name.as_bytes())
        || arg.joined().is_some()
            && ["-output", "output-file", "-out"]
                .iter()
                .any(|end| option.ends_with_str(end));
    (is_output && !arg.value().starts_with(b"-")).then(|| arg.path())
}

/// `path` without links or `..`, though it need not exist.
fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        if let Ok(target) = resolved.read_link() {
            // A link to nothing still leads a writer to its target.
            resolved = resolved
                .canonicalize()
                .unwrap_or_else(|_| resolved.with_file_name(target));
        }
    }
    resolved
}
