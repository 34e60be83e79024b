//! Advice on new texts that the guards refuse.

use std::path::Path;

use recheck::checks::{Gap, Loss};
use recheck::{Error, ErrorKind};

use super::advice::Advice;
use crate::args::Args;

const ACCEPT: &str = "`--accept-loss` writes it all the same";
const NO_VERIFY: &str = "`--no-verify --diff` shows the new text, and `--no-verify` writes it";

pub(super) fn advise(error: &Error, args: &Args) -> Option<Advice> {
    Some(match error.kind() {
        ErrorKind::Loss(loss) => on_loss(loss, error.path(), args),
        ErrorKind::Rejected(failure)
            if failure.message.contains("check prefix must start with") =>
        {
            Advice::help(
                "a prefix has letters, digits, `-` and `_`; several go in `--check-prefixes=A,B`",
            )
        }
        ErrorKind::Rejected(_) => Advice::help(format!(
            "if that check is hand-written, mend or delete it; {NO_VERIFY}"
        ))
        .note("FileCheck's line numbers are those of the new text"),
        ErrorKind::Broken(_) => Advice::help(format!(
            "make it independent of line numbers and of the comments above a function; {NO_VERIFY}"
        ))
        .note("line numbers in the output are those of the new text"),
        ErrorKind::Unmendable(_) => Advice::help("mend the hand-written check or the RUN line"),
        ErrorKind::FailingCheck => Advice::help("mend or delete it"),
        ErrorKind::IdleRun => Advice::help(format!(
            "give it a prefix of its own, and write its checks by hand; {ACCEPT}"
        )),
        ErrorKind::NoInput(_) => Advice::help("add `< %s`, or `%s -o -`"),
        ErrorKind::ConflictSkipped(reason) => Advice::help(match reason.way_out() {
            Some(way_out) => format!("resolve them by hand, or {way_out}"),
            None => "resolve them by hand".into(),
        }),
        ErrorKind::NewDirective(_) => {
            Advice::help("rename a prefix that ends in such a word, or filter out the line")
        }
        _ => return None,
    })
}

fn on_loss(loss: &Loss, path: &Path, args: &Args) -> Advice {
    match loss {
        Loss::Function(gap) => Advice::help(format!("{}; {ACCEPT}", close_gap(gap, path, args)))
            .note(format!("`{}` would have gone without checks", gap.function)),
        Loss::Check(check) if check.text.contains("attributes #") => Advice::help(format!("`--check-globals all` generates checks for attributes; {ACCEPT}")),
        Loss::Check(_) => Advice::help(format!("give it a prefix and a RUN line of its own, or delete it; {ACCEPT}"))
            .note("a check cannot stay if it needs a variable or a neighbour that goes, or if RUN lines need it in different places"),
        Loss::Filter(_) => Advice::help(format!("change the filter in the test's header; {ACCEPT}")),
        Loss::NothingToCheck => Advice::help("delete any hand-written checks on the functions and run recheck again; if the compiler makes up the functions, try `--include-generated-funcs`"),
        _ => Advice::help(ACCEPT),
    }
}

/// How a function can get the checks that it lacks.
pub(super) fn close_gap(gap: &Gap, path: &Path, args: &Args) -> String {
    if !gap.is_conflict {
        "if the compiler makes up that function, try `--include-generated-funcs`".into()
    } else if args.prefix_goal().is_some() {
        "give that RUN line a prefix of its own by hand, as the shared ones also serve checks that are not generated".into()
    } else {
        let path = path.display().to_string();
        let path = shlex::try_quote(&path).unwrap_or_default();
        format!("`recheck --fix-prefixes {path}` adds the prefixes that it needs")
    }
}
