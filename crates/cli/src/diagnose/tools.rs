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
        ErrorKind::Run(run::Error::MissingTool(name)) => Advice::help(format!("build `{name}`, or {CHOOSE_TOOLS}")).general(),
        ErrorKind::SeveralBuilds(_) => Advice::help(
            "run recheck in one of them, or name its `bin` folder with `--llvm-bin DIR`, RECHECK_LLVM_BIN or recheck.toml",
        )
        .general(),
        ErrorKind::Run(run::Error::NotInFolder { name, .. }) => {
            Advice::help(format!("build `{name}`, or name the folder that has it, such as a build's `bin`")).general()
        }
        ErrorKind::Run(run::Error::WritesUserFile { .. }) => {
            Advice::help("let the RUN line write to `%t`, or print with `-o -`")
        }
        ErrorKind::Run(run::Error::OutputNotPiped(_)) => {
            Advice::help("add `-o -` to the RUN line, or give the test as `< %s`")
        }
        ErrorKind::Run(run::Error::WrongVersion { .. }) => Advice::help(CHOOSE_TOOLS)
            .note("it would rewrite nearly every check")
            .general(),
        ErrorKind::Run(run::Error::TimedOut { .. }) => {
            Advice::help("`--timeout SECONDS` changes the limit")
        }
        ErrorKind::Run(run::Error::Syntax(run::SyntaxError::UnknownSubstitution(_))) => {
            Advice::help("name the build whose lit defines it, or define it under `[substitutions]` in recheck.toml")
        }
        ErrorKind::Run(run::Error::Syntax(run::SyntaxError::Missing(_))) => Advice::help("a RUN line goes on in the next one only if it ends in `\\`"),
        ErrorKind::Config { .. } => Advice::default().general(),
        _ => return None,
    })
}
