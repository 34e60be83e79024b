//! Advice on tests for which no checks can be generated.

use recheck::checks::Error;

use super::advice::Advice;

pub(super) fn advise(error: &Error) -> Option<Advice> {
    Some(match error {
        Error::NoRunLine(Some(_)) => {
            Advice::help("if the header names the wrong script, choose another with `--generator`")
        }
        Error::NoRunLine(None) => Advice::help(
            "checks are generated for llc, `opt -S`, analyses, `clang -emit-llvm`, llvm-mc and llvm-mca",
        ),
        _ => return None,
    })
}
