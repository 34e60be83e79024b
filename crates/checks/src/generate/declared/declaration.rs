//! A generator that a project declares as data.

use serde::Deserialize;

use super::parts::{Functions, Like, Marker, OptionName, Program, Replacement, Variable};
use crate::{Error, Generator};

/// A project's own generator: one that is like a built-in one, or one made from patterns.
///
/// Patterns are in the syntax of the `regex` crate, and are matched against one line at a time.
///
/// ```
/// use recheck_checks::{Declaration, Generator};
///
/// let fork = Declaration::like(Generator::Opt).tool("my-opt")?.ignore_option("--dialect")?;
///
/// let rustc = Declaration::new("rustc", "//")?
///     .functions(r"^fn (\w+)\(", r"^\}", r"^(?:pub )?fn (\w+)")?
///     .scrub(r"\s*//.*", "")?
///     .variable("L", r"\b_[0-9]+\b")?;
/// # Ok::<(), recheck_checks::Error>(())
/// ```
#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(try_from = "Keys")]
pub struct Declaration {
    pub(crate) table: Keys,
}

/// The keys of `[generators.NAME]`.
#[derive(Clone, Debug, Default, Hash, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Keys {
    pub(crate) like: Option<Like>,
    pub(crate) tool: Option<Program>,
    pub(crate) ignore_options: Vec<OptionName>,
    pub(crate) marker: Option<Marker>,
    pub(crate) functions: Option<Functions>,
    pub(crate) scrub: Vec<Replacement>,
    pub(crate) variables: Vec<Variable>,
}

impl TryFrom<Keys> for Declaration {
    type Error = Error;

    fn try_from(table: Keys) -> Result<Self, Error> {
        let own_format = [
            ("marker", table.marker.is_some()),
            ("functions", table.functions.is_some()),
            ("scrub", !table.scrub.is_empty()),
            ("variables", !table.variables.is_empty()),
        ];
        let message = match (&table.like, own_format.iter().find(|key| key.1)) {
            (Some(_), Some((key, _))) => {
                format!(
                    "`{key}` cannot be used with `like`, which takes a built-in format as it is"
                )
            }
            (None, _) if table.tool.is_none() || table.marker.is_none() => {
                "a generator needs `like`, or else both `tool` and `marker`".into()
            }
            _ => match table.scrub.iter().find_map(Replacement::unknown_group) {
                Some(group) => {
                    format!("a `with` of `scrub` names group {group}, which its pattern lacks")
                }
                None => return Ok(Self { table }),
            },
        };
        Err(Error::Declaration(message))
    }
}

impl Declaration {
    /// A generator that writes what a built-in one does.
    pub fn like(generator: Generator) -> Self {
        Self {
            table: Keys {
                like: Some(Like(generator)),
                ..Keys::default()
            },
        }
    }

    /// A generator that checks the whole output of `tool`, in comments that start with `marker`.
    ///
    /// # Errors
    ///
    /// Fails if either is not one word.
    pub fn new(tool: &str, marker: &str) -> Result<Self, Error> {
        Self::try_from(Keys {
            tool: Some(tool.to_owned().try_into()?),
            marker: Some(marker.to_owned().try_into()?),
            ..Keys::default()
        })
    }

    /// Names the program whose output is checked.
    ///
    /// # Errors
    ///
    /// Fails if `name` is not one word.
    pub fn tool(mut self, name: &str) -> Result<Self, Error> {
        self.table.tool = Some(name.to_owned().try_into()?);
        Ok(self)
    }

    /// Lets headers hold this option, such as `--dialect`, with any values. It stays, and has no effect.
    ///
    /// # Errors
    ///
    /// Fails if `option` does not start with a dash.
    pub fn ignore_option(mut self, option: &str) -> Result<Self, Error> {
        self.table
            .ignore_options
            .push(option.to_owned().try_into()?);
        Ok(self)
    }

    /// Checks function by function. `start` and `end` match a function's first and last line in the
    /// output, and `in_test` the line of the test above which its checks go. The first group of `start`
    /// and of `in_test` is its name.
    ///
    /// # Errors
    ///
    /// Fails on a bad pattern, or if the generator is like a built-in one.
    pub fn functions(mut self, start: &str, end: &str, in_test: &str) -> Result<Self, Error> {
        self.table.functions = Some(Functions {
            start: start.to_owned().try_into()?,
            end: end.to_owned().try_into()?,
            in_test: in_test.to_owned().try_into()?,
        });
        self.table.try_into()
    }

    /// Replaces each match in the output. `with` may hold FileCheck's `{{…}}`, and `${1}` for a group.
    ///
    /// # Errors
    ///
    /// Fails on a bad pattern, or if the generator is like a built-in one.
    pub fn scrub(mut self, pattern: &str, with: &str) -> Result<Self, Error> {
        self.table.scrub.push(Replacement {
            pattern: pattern.to_owned().try_into()?,
            with: with.into(),
        });
        self.table.try_into()
    }

    /// Makes a FileCheck variable, called `name` and a number, of each distinct match in the output.
    ///
    /// # Errors
    ///
    /// Fails on a bad name or pattern, or if the generator is like a built-in one.
    pub fn variable(mut self, name: &str, pattern: &str) -> Result<Self, Error> {
        self.table.variables.push(Variable {
            name: name.to_owned().try_into()?,
            pattern: pattern.to_owned().try_into()?,
        });
        self.table.try_into()
    }
}
