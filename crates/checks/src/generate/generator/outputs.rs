//! How the caller supplies what the tools print.

use std::sync::Arc;

use recheck_base::Bytes;

use super::Found;
use crate::ToolError;

/// A function in Clang's syntax tree.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub(crate) line: usize,
    /// Its name in the source.
    pub(crate) name: Vec<u8>,
    /// Its name in the object file.
    pub(crate) symbol: Vec<u8>,
    pub(crate) found: Found,
    pub(crate) has_body: bool,
    /// Whether it is in the test, rather than in a header.
    pub(crate) is_in_test: bool,
    pub(crate) is_static: bool,
    /// Whether it is a constructor or a destructor.
    pub(crate) is_structor: bool,
}

/// What one stage printed, with its two streams apart.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// Its output.
    pub stdout: Bytes,
    /// Its error output.
    pub stderr: Bytes,
}

/// Which exit statuses of a stage are errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tolerance {
    /// Any but 0.
    Strict,
    /// None.
    Lenient,
}

/// The tools' output for each [`Run`](crate::Run) of a test, by its index.
///
/// Most generators call only [`Self::outputs`], and a `Vec` with one output for each run serves them.
pub trait Outputs {
    /// What FileCheck is given in each of these runs.
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Bytes>, ToolError>;

    /// For Clang tests: what the compiler printed, before any later stage.
    fn compiler_output(&self, run: usize) -> Result<Bytes, ToolError> {
        Ok(self.outputs(&[run])?.pop().unwrap_or_default())
    }

    /// For Clang tests: the functions in the compiler's syntax tree, from an [`AstScanner`](crate::AstScanner).
    fn definitions(&self, _run: usize) -> Result<Vec<Definition>, ToolError> {
        Err("this test needs Clang's syntax tree".into())
    }

    /// For assembler tests: what one stage of a run prints for `input`, given in place of the test.
    fn rerun(
        &self,
        _run: usize,
        _stage: usize,
        _input: Vec<u8>,
        _: Tolerance,
    ) -> Result<Printed, ToolError> {
        Err("this test needs to run the assembler on parts of itself".into())
    }
}

impl<T: AsRef<[u8]>> Outputs for Vec<T> {
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Bytes>, ToolError> {
        let output = |&run: &usize| {
            self.get(run)
                .map(|output| Arc::new(output.as_ref().to_vec()))
        };
        runs.iter()
            .map(|run| output(run).ok_or_else(|| format!("run {run} has no output").into()))
            .collect()
    }
}
