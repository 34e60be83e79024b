//! The variables that commands start with.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};

use crate::cache::Key;

/// What lit takes from the user's environment, as far as it can bear on a compiler.
const LET_THROUGH: &[&str] = &[
    "FILECHECK_OPTS",
    "HOME",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LIBRARY_PATH",
    "LLVM_PROFILE_FILE",
    "LLVM_SYMBOLIZER_PATH",
    "PATH",
    "SOURCE_DATE_EPOCH",
];

/// Each of these also has two variables that lit lets through.
const SANITIZERS: &[&str] = &["ASAN", "HWASAN", "LSAN", "MSAN", "RTSAN", "TSAN", "UBSAN"];

/// lit lets these through too. They differ between terminals, and change nothing that a tool prints.
pub(crate) const PER_TERMINAL: &[&str] =
    &["SSH_AUTH_SOCK", "TEMP", "TEMPDIR", "TERM", "TMP", "TMPDIR"];

/// The variables that commands start with. The default is what lit gives a suite that sets none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Default for Environment {
    fn default() -> Self {
        let mut environment = Self::of_suite([("LLVM_DISABLE_CRASH_REPORT", "1")]);
        environment.let_through(LET_THROUGH);
        for sanitizer in SANITIZERS {
            environment.let_through([
                format!("{sanitizer}_OPTIONS"),
                format!("{sanitizer}_SYMBOLIZER_PATH"),
            ]);
        }
        environment
    }
}

impl Environment {
    pub(crate) const EMPTY: Self = Self(BTreeMap::new());

    /// The variables of a suite, which was not shown those of the terminal.
    pub(crate) fn of_suite(
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let mut environment = Self::EMPTY;
        environment.let_through(PER_TERMINAL);
        environment.with(variables)
    }

    pub(crate) fn with(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.0.extend(
            variables
                .into_iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        self
    }

    /// Adds those of this process's variables that have these names, and are not empty.
    pub fn let_through(&mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        for name in names {
            if let Some(value) = env::var_os(&name).filter(|value| !value.is_empty()) {
                self.0.insert(name.as_ref().into(), value);
            }
        }
    }

    /// The value of a variable.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The names and the values.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// Covers what may change a tool's output. `PATH` only selects tools, and every key names its tool.
    pub fn key(&self) -> Key {
        let counts =
            |name: &OsStr| name != "PATH" && !PER_TERMINAL.iter().any(|variable| name == *variable);
        Key::of(
            &self
                .iter()
                .filter(|(name, _)| counts(name))
                .collect::<Vec<_>>(),
        )
    }
}
