//! Runs single commands for one test, unless their result is already known.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cache::{Inputs, fingerprint};
use crate::{
    Cache, Cancel, Command, Error, Exit, Expect, Key, Limits, Stderr, TestFile, Tool, Toolbox, lock,
};

/// Bytes that are cheap to share.
pub type Bytes = Arc<Vec<u8>>;

/// What the commands of all tests share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Where tools come from.
    pub tools: &'a Toolbox,
    /// Where their output is kept between runs.
    pub cache: Option<&'a Cache>,
    /// Bounds on each command.
    pub limits: Limits,
    /// Stops the work.
    pub cancel: &'a Cancel,
}

/// What a command or a pipeline printed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// Its output.
    pub stdout: Bytes,
    /// The error output that was not redirected.
    pub stderr: Bytes,
}

/// A command with every substitution made. Its arguments name the test by its real path.
pub(crate) struct Call<'a> {
    pub(crate) test: &'a TestFile,
    pub(crate) tool: &'a Tool,
    pub(crate) args: &'a [OsString],
    pub(crate) env: &'a [(String, Option<OsString>)],
    pub(crate) stdin: &'a Bytes,
    pub(crate) stderr: Stderr,
    pub(crate) expect: Expect,
    /// The working directory, if earlier commands may have left files in it.
    pub(crate) used_dir: Option<&'a Path>,
}

/// A command's result as it is remembered.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    /// Set if the output depends on comments, to the key that covers them.
    exact: Option<Key>,
    status: i32,
    #[serde(with = "serde_bytes_arc")]
    stdout: Bytes,
    #[serde(with = "serde_bytes_arc")]
    stderr: Bytes,
}

/// Something outside the test that a session's results depend on.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Dependency {
    Tool {
        name: String,
        main: String,
        identity: Key,
    },
    File {
        path: PathBuf,
        fingerprint: Key,
    },
}

/// The commands run for one test, over all its versions.
pub struct Session<'a> {
    pub(crate) context: Context<'a>,
    main_tool: Mutex<Arc<str>>,
    memo: Mutex<HashMap<Key, Entry>>,
    /// `None` once a command has had unknown inputs.
    dependencies: Mutex<Option<HashSet<Dependency>>>,
    pub(crate) transcript: Mutex<Vec<String>>,
}

impl<'a> Session<'a> {
    /// A session that has run nothing.
    pub fn new(context: Context<'a>) -> Self {
        let (memo, transcript) = Default::default();
        let dependencies = Mutex::new(Some(HashSet::new()));
        Self {
            context,
            main_tool: Mutex::new("llc".into()),
            memo,
            dependencies,
            transcript,
        }
    }

    /// Names the tool under test, beside which LLVM's other tools are sought. It is llc at first.
    pub fn set_main_tool(&self, name: &str) {
        *lock(&self.main_tool) = name.into();
    }

    pub(crate) fn main_tool(&self) -> Arc<str> {
        lock(&self.main_tool).clone()
    }

    /// Finds a tool.
    ///
    /// # Errors
    ///
    /// Fails with [`Error::MissingTool`].
    pub fn tool(&self, name: &str) -> Result<Arc<Tool>, Error> {
        self.context
            .tools
            .find(name, &self.main_tool())
            .inspect_err(|_| self.depend_on_unknown())
    }

    /// The pipelines so far, each once, quoted for a shell.
    pub fn transcript(&self) -> Vec<String> {
        itertools::Itertools::unique(lock(&self.transcript).iter())
            .cloned()
            .collect()
    }

    /// Keeps `value` in the cache, for as long as all that this session's commands read stays the same.
    pub fn remember(&self, key: Key, value: &impl Serialize) {
        if let (Some(cache), Some(dependencies)) = (self.context.cache, &*lock(&self.dependencies))
        {
            cache.put(key, &(dependencies, value));
        }
    }

    /// What an earlier session remembered, if it still holds.
    pub fn recall<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        let (dependencies, value): (Vec<Dependency>, T) = self.context.cache?.get(key)?;
        let holds = |dependency: &Dependency| match dependency {
            Dependency::Tool {
                name,
                main,
                identity,
            } => self
                .context
                .tools
                .find(name, main)
                .is_ok_and(|tool| tool.identity() == Some(*identity)),
            Dependency::File {
                path,
                fingerprint: then,
            } => fingerprint(path) == Some(*then),
        };
        dependencies.iter().all(holds).then_some(value)
    }

    pub(crate) fn depend_on_unknown(&self) {
        self.depend_on(None);
    }

    fn depend_on(&self, dependency: Option<Dependency>) {
        let mut dependencies = lock(&self.dependencies);
        match (&mut *dependencies, dependency) {
            (Some(known), Some(dependency)) => drop(known.insert(dependency)),
            _ => *dependencies = None,
        }
    }

    /// Reads a file that a command takes as its stdin.
    pub(crate) fn read(&self, test: &TestFile, path: &Path) -> Result<Bytes, Error> {
        let bytes =
            std::fs::read(path).map_err(Error::io(format_args!("read {}", path.display())))?;
        if !test.is_in_scratch(path) {
            self.depend_on(Some(Dependency::File {
                path: path.into(),
                fingerprint: Key::of(bytes.as_slice()),
            }));
        }
        Ok(Arc::new(bytes))
    }

    /// The inputs of a call and the identity of its tool, where known, which are noted as dependencies.
    fn inspect(&self, call: &Call<'_>) -> (Option<Inputs>, Option<Key>) {
        let inputs = Inputs::of(call);
        let identity = inputs
            .as_ref()
            .and(self.context.cache)
            .and_then(|_| call.tool.identity());
        let (name, main) = (call.tool.name.clone(), self.main_tool().to_string());
        self.depend_on(identity.map(|identity| Dependency::Tool {
            name,
            main,
            identity,
        }));
        for (path, fingerprint) in inputs
            .iter()
            .flat_map(|inputs| inputs.files.iter().cloned())
        {
            self.depend_on(Some(Dependency::File { path, fingerprint }));
        }
        (inputs.filter(|inputs| !inputs.uses_scratch), identity)
    }

    pub(crate) fn call(&self, call: &Call<'_>) -> Result<Output, Error> {
        let (Some(inputs), identity) = self.inspect(call) else {
            return self.capture_anew(call);
        };
        let stored = self
            .context
            .cache
            .zip(identity.map(|identity| Key::of(&(identity, inputs.key))));
        let applies = |entry: &Entry| entry.exact.is_none_or(|exact| exact == inputs.exact);

        let in_memory = lock(&self.memo).get(&inputs.key).cloned().filter(applies);
        let known = in_memory.or_else(|| {
            stored
                .and_then(|(cache, key)| cache.get(key))
                .filter(applies)
        });
        let entry = match known {
            Some(entry) => entry,
            None => {
                let Output {
                    status,
                    stdout,
                    stderr,
                } = self.capture_anew(call)?;
                let is_positional = [&stdout, &stderr]
                    .iter()
                    .any(|output| Inputs::cites_position(call, output));
                let entry = Entry {
                    exact: is_positional.then_some(inputs.exact),
                    status: status.into_raw(),
                    stdout,
                    stderr,
                };
                // An input that changed meanwhile may not be the one that the key names.
                let is_steady = || {
                    call.tool.identity() == identity
                        && inputs
                            .files
                            .iter()
                            .all(|(path, key)| fingerprint(path) == Some(*key))
                };
                if let Some((cache, key)) =
                    stored.filter(|_| call.expect.allows(status) && is_steady())
                {
                    cache.put(key, &entry);
                }
                entry
            }
        };
        lock(&self.memo).insert(inputs.key, entry.clone());
        Ok(Output {
            status: ExitStatus::from_raw(entry.status),
            stdout: entry.stdout,
            stderr: entry.stderr,
        })
    }

    /// Runs a call whose output is too large to keep.
    pub(crate) fn stream(&self, call: &Call<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        self.inspect(call);
        let limits = Limits {
            output: usize::MAX,
            ..self.context.limits
        };
        self.launch(call, copy_for(call)?, limits, stdout)
    }

    fn capture_anew(&self, call: &Call<'_>) -> Result<Output, Error> {
        let copy = copy_for(call)?;
        let mut stdout = Vec::new();
        let Exit { status, stderr } = self.launch(call, copy, self.context.limits, &mut stdout)?;
        if copy.is_none() && copy_for(call)?.is_some() {
            // The file was edited under the tool, so the output may be for some other text.
            return self.capture_anew(call);
        }
        let restore_path = |output: Vec<u8>| match copy {
            Some(copy) => output.replace(
                copy.as_os_str().as_bytes(),
                call.test.path().as_os_str().as_bytes(),
            ),
            None => output,
        };
        Ok(Output {
            status,
            stdout: Arc::new(restore_path(stdout)),
            stderr: Arc::new(restore_path(stderr)),
        })
    }

    fn launch(
        &self,
        call: &Call<'_>,
        copy: Option<&Path>,
        limits: Limits,
        stdout: &mut dyn Write,
    ) -> Result<Exit, Error> {
        let Context { cancel, .. } = self.context;
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let mut args = [&call.tool.leading_args, call.args].concat();
        if let Some(copy) = copy {
            for arg in &mut args {
                if let Some(before) = before_test(call, arg) {
                    *arg = OsString::from_vec([before, copy.as_os_str().as_bytes()].concat());
                }
            }
            if call.tool.name == "clang" {
                args.extend(["-iquote".into(), call.test.dir().into()]);
            }
        }
        let dir = call.used_dir.map_or_else(|| call.test.scratch(), Ok)?;
        let (name, env, stdin, stderr) = (&*call.tool.name, call.env, call.stdin, call.stderr);
        call.tool.runner.run(
            &Command {
                name,
                args: &args,
                env,
                dir,
                stdin,
                stderr,
                limits,
                cancel,
            },
            stdout,
        )
    }
}

/// The start of an argument that ends in the test's path.
fn before_test<'w>(call: &Call<'_>, arg: &'w OsString) -> Option<&'w [u8]> {
    arg.as_bytes()
        .strip_suffix(call.test.path().as_os_str().as_bytes())
}

/// The copy that must stand in for the test, if the call names it and the file holds other text.
fn copy_for<'a>(call: &Call<'a>) -> Result<Option<&'a Path>, Error> {
    let names_test = call.args.iter().any(|arg| before_test(call, arg).is_some());
    (names_test && !call.test.is_saved())
        .then(|| call.test.copy())
        .transpose()
}

/// serde would otherwise handle the bytes one by one.
mod serde_bytes_arc {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Bytes;

    pub(super) fn serialize<S: Serializer>(
        bytes: &Bytes,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Bytes, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| bytes.to_vec().into())
    }
}
