//! Runs a call so that its tool reads the right text, and cannot tell or change the file at the path.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;
use recheck_base::tool::Trait;
use tempfile::NamedTempFile;

use super::call::Call;
use super::clang::ClangCall;
use super::comments::Syntax;
use super::inputs::{cites_position, syntax_of_test};
use super::{Output, Session};
use crate::cache::Observation;
use crate::error::Error;
use crate::runner::{Command, Environment, Exit, Limits};
use crate::system::Stamp;

/// How a tool gets to see the test.
#[derive(Clone, Copy)]
enum View<'a> {
    /// It does not name the test.
    Unneeded,
    /// The file, which holds the text.
    Saved,
    /// The file with this stamp, which differs only in comments that the tool ignores.
    Equivalent(Stamp),
    /// Clang's description of a file system with the text at the real path.
    Overlay(&'a Path),
    /// A private file.
    Copy(&'a Path),
}

/// A finished call.
pub(super) struct Finished {
    pub(super) output: Output,
    /// Whether the tool was given another path than the test's.
    pub(super) is_from_copy: bool,
    /// The headers that it depends on. `None` if they were asked for, and cannot be told.
    pub(super) headers: Option<Vec<Observation>>,
}

impl<'a> View<'a> {
    fn exact(call: &'a Call<'_>) -> Result<Self, Error> {
        let test = call.test;
        let mentions_test = || {
            call.args
                .iter()
                .any(|arg| with_path(call, arg, Path::new("")) != *arg)
        };
        Ok(if call.tool.row.has(Trait::OnlyPrints) {
            Self::Unneeded
        } else if ClangCall::of(call).is_some_and(ClangCall::takes_overlay) {
            if test.is_saved() {
                Self::Saved
            } else {
                Self::Overlay(test.overlay()?)
            }
        } else if !mentions_test() {
            Self::Unneeded
        } else if !call.declares_outputs() {
            Self::Copy(test.expendable_copy()?)
        } else if test.is_saved() {
            Self::Saved
        } else {
            Self::Copy(test.copy()?)
        })
    }

    fn equivalent(call: &Call<'_>) -> Option<Self> {
        let (test, syntax) = (call.test, syntax_of_test(call));
        if syntax == Syntax::Opaque || !call.names_test() || test.is_saved() {
            return None;
        }
        let stamp = Stamp::of(test.path()).ok()?;
        let saved = fs::read(test.path()).ok()?;
        (syntax.digest(&saved) == test.digest(syntax)).then_some(Self::Equivalent(stamp))
    }

    /// Whether `output` is what the text itself gives. The file may have been edited under the tool.
    fn was_faithful(self, call: &Call<'_>, output: &Output) -> bool {
        match self {
            Self::Saved => call.test.is_saved(),
            Self::Equivalent(stamp) => {
                Stamp::of(call.test.path()).ok() == Some(stamp)
                    && !cites_position(call, &output.stdout)
                    && !cites_position(call, &output.stderr)
            }
            Self::Unneeded | Self::Overlay(_) | Self::Copy(_) => true,
        }
    }
}

impl Session<'_> {
    /// Runs a call, and keeps its output.
    pub(super) fn run_anew(&self, call: &Call<'_>, lists_headers: bool) -> Result<Finished, Error> {
        let mut view = View::equivalent(call).map_or_else(|| View::exact(call), Ok)?;
        loop {
            let mut stdout = Vec::new();
            let (exit, headers) =
                self.launch(call, view, lists_headers, self.context.limits, &mut stdout)?;
            let output = Output {
                status: exit.status,
                stdout: call.test.with_real_path(stdout).into(),
                stderr: call.test.with_real_path(exit.stderr).into(),
                ignored: None,
            };
            if view.was_faithful(call, &output) {
                let is_from_copy = matches!(view, View::Copy(_));
                return Ok(Finished {
                    output,
                    is_from_copy,
                    headers,
                });
            }
            view = View::exact(call)?;
        }
    }

    /// Runs a call whose output is too large to keep.
    pub(super) fn run_into(
        &self,
        call: &Call<'_>,
        lists_headers: bool,
        stdout: &mut dyn Write,
    ) -> Result<Finished, Error> {
        let view = View::exact(call)?;
        let limits = Limits {
            output: usize::MAX,
            ..self.context.limits
        };
        let (exit, headers) = self.launch(call, view, lists_headers, limits, stdout)?;
        let output = Output {
            status: exit.status,
            stderr: exit.stderr.into(),
            ..Output::default()
        };
        Ok(Finished {
            output,
            is_from_copy: matches!(view, View::Copy(_)),
            headers,
        })
    }

    fn launch(
        &self,
        call: &Call<'_>,
        view: View<'_>,
        lists_headers: bool,
        limits: Limits,
        stdout: &mut dyn Write,
    ) -> Result<(Exit, Option<Vec<Observation>>), Error> {
        let cancel = self.context.cancel;
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let list = lists_headers
            .then(NamedTempFile::new)
            .transpose()
            .map_err(Error::io("create a temporary file"))?;
        let (clang, list) = (ClangCall::of(call), list.as_ref().map(NamedTempFile::path));
        let mut args = match (clang, view) {
            (Some(clang), View::Overlay(overlay)) => clang.args(Some(overlay), list),
            (Some(clang), _) => clang.args(None, list),
            (None, _) => call.args.clone(),
        };
        if let View::Copy(copy) = view {
            args = args.iter().map(|arg| with_path(call, arg, copy)).collect();
        }

        let dir = match (call.used_dir, view) {
            (Some(dir), _) => dir,
            // FileCheck writes nothing, so a draft needs no second folder for it.
            (None, View::Copy(copy)) if call.tool.name == "FileCheck" => {
                copy.parent().unwrap_or(copy)
            }
            (None, _) => call.test.scratch()?,
        };
        let empty = Environment::EMPTY;
        let command = Command {
            name: &call.tool.name,
            args: &[&call.tool.leading_args[..], &args].concat(),
            base_env: if call.clears_env {
                &empty
            } else {
                &self.context.tools.search().environment
            },
            env: &call.env,
            restrictions: call.restrictions,
            dir,
            stdin: &call.stdin,
            stderr: call.stderr,
            limits,
            cancel,
        };
        let started = SystemTime::now();
        let exit = call.tool.run(&command, stdout)?;
        self.add_effort(call.tool, started.elapsed().unwrap_or_default());
        let headers = match clang.zip(list) {
            Some((clang, list)) => fs::read(list)
                .ok()
                .and_then(|rule| clang.observations(&rule, started)),
            None => Some(Vec::new()),
        };
        Ok((exit, headers))
    }
}

/// `arg` with `path` wherever it names the test as a file. A definition such as `-DFILE=%s` does not.
fn with_path(call: &Call<'_>, arg: &OsString, path: &Path) -> OsString {
    let (mut rest, test) = (arg.as_bytes(), call.test.path().as_os_str().as_bytes());
    if rest.starts_with(b"-D") {
        return arg.clone();
    }
    let mut replaced = Vec::new();
    while let Some((before, after)) = rest.split_once_str(test) {
        // Another program may run a whole command, as in `sh -c`. `%s.out` is another file.
        let ends_here = after
            .first()
            .is_none_or(|next| !call.declares_outputs() && b" \t\"';|&)".contains(next));
        replaced.extend(
            [
                before,
                if ends_here {
                    path.as_os_str().as_bytes()
                } else {
                    test
                },
            ]
            .concat(),
        );
        rest = after;
    }
    replaced.extend(rest);
    OsString::from_vec(replaced)
}
