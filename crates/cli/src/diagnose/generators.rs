//! Advice on tests for which no checks can be generated.

use recheck::checks::{Cause, Error, Unusable};

use super::advice::Advice;

pub(super) fn advise(error: &Error) -> Option<Advice> {
    Some(match error {
        Error::NoRunLine(unusable) => Advice::help(mend(unusable)),
        Error::UnknownFunction(_) => {
            Advice::help("`--function` takes a whole name, without `@` or quotes")
        }
        Error::NotByFunction => Advice::help("leave out `--function`"),
        _ => return None,
    })
}

fn mend(unusable: &Unusable) -> String {
    match (&unusable.cause, &unusable.suggestion) {
        (Cause::NoRunLine, Some(line)) => format!("start the test with a line such as `{line}`"),
        (Cause::UnknownTool(tool), Some(line)) => {
            format!(
                "declare a generator with `tool = \"{tool}\"` in recheck.toml, or write `{line}`"
            )
        }
        (Cause::UnknownTool(tool), None) => format!(
            "declare a generator with `tool = \"{tool}\"` in recheck.toml; \
             for a tool that prints what llc, `opt -S` or llvm-mc does, `--tool {tool}` is enough"
        ),
        (Cause::MustFail(_), Some(line)) => {
            format!("checks on errors are written by hand; for the usual output, write `{line}`")
        }
        (_, Some(line)) => format!("write `{line}`"),
        (Cause::OtherKind(_), None) => "without a choice of generator, the RUN lines decide".into(),
        (_, None) => {
            "checks are generated for llc, `opt -S`, analyses, `clang -emit-llvm`, llvm-mc, \
                      llvm-mca and llubi"
                .into()
        }
    }
}
