//! Advice on errors in finding and running tools.

use recheck::{ErrorKind, run};

use super::advice::Advice;

const CHOOSE_TOOLS: &str =
    "name the folder of your LLVM build with `--llvm-bin DIR`, RECHECK_LLVM_BIN or recheck.toml";

pub(super) fn advise(kind: &ErrorKind) -> Option<Advice> {
    Some(match kind {
        ErrorKind::Run(run::Error::MissingTool(name)) if name == "FileCheck" => Advice::help(
            format!("{CHOOSE_TOOLS}; `--no-verify` does without FileCheck"),
        )
        .general(),
        ErrorKind::Run(run::Error::MissingTool(_)) | ErrorKind::SeveralBuilds(_) => {
            Advice::help(CHOOSE_TOOLS).general()
        }
        ErrorKind::WrongVersion { .. } => Advice::help(CHOOSE_TOOLS)
            .note("it would rewrite nearly every check")
            .general(),
        ErrorKind::Run(run::Error::TimedOut { .. }) => {
            Advice::help("`--timeout SECONDS` changes the limit")
        }
        ErrorKind::Syntax(run::SyntaxError::UnknownSubstitution(_)) => {
            Advice::help("define it under `[substitutions]` in a recheck.toml above the test")
        }
        ErrorKind::Config { .. } => Advice::default().general(),
        _ => return None,
    })
}
