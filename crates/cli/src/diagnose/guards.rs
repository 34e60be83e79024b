//! Advice on new texts that the guards refuse.

use std::path::Path;

use recheck::checks::{Loss, NoBlock, Obstacle, Quote, Unchecked};
use recheck::{Error, ErrorKind};

use super::advice::Advice;
use crate::args::Args;

const ACCEPT: &str = "`--accept-loss` writes it anyway";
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
            "if that check is hand-written, fix or delete it; {NO_VERIFY}"
        ))
        .note("FileCheck's line numbers are those of the new text"),
        ErrorKind::Broken(_) => Advice::help(format!(
            "make it independent of line numbers and of the comments above a function; {NO_VERIFY}"
        ))
        .note("line numbers in the output are those of the new text"),
        ErrorKind::Unmendable(_) => Advice::help("fix the hand-written check or the RUN line"),
        ErrorKind::IdleRun => Advice::help(format!(
            "give it a prefix of its own, and write its checks by hand; {ACCEPT}"
        )),
        ErrorKind::NoInput(_) => Advice::help("add `< %s`, or `%s -o -`"),
        ErrorKind::ConflictSkipped(reason) => Advice::help(match super::skips::advise(reason) {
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
    let advice = |help: &str| Advice::help(format!("{help}; {ACCEPT}"));
    match loss {
        Loss::Function(unchecked) => advice(&get_checks(unchecked, path, args)).note(format!(
            "`{}` would have gone without checks",
            unchecked.function
        )),
        Loss::Check(check, obstacle) => Advice::help(format!(
            "{}; `--accept-loss` gives up the check",
            on_obstacle(check, obstacle, path)
        )),
        Loss::Filter(_) => advice("change the filter in the test's header"),
        Loss::NothingToCheck => {
            Advice::help("keep the hand-written checks, or have the RUN line print functions")
        }
        _ => Advice::help(ACCEPT),
    }
}

fn on_obstacle(check: &Quote, obstacle: &Obstacle, path: &Path) -> String {
    const OWN_RUN_LINE: &str = "move both to a copy of the test that stays hand-written";
    match obstacle {
        Obstacle::Fails => "if the new output is right, fix or delete the check".into(),
        Obstacle::Disagreement { .. } => format!(
            "{} gives the RUN lines prefixes of their own",
            fix_prefixes(path)
        ),
        Obstacle::NeedsVariable(name) | Obstacle::UsesKeptVariable(name) => {
            format!("write what `[[{name}]]` stands for in its place, or {OWN_RUN_LINE}")
        }
        Obstacle::NeedsNeighbour(_) => format!("make it a plain check, or {OWN_RUN_LINE}"),
        Obstacle::TooManyCopies(_) => format!(
            "if the whole output lacks the pattern, replace the check by giving FileCheck {}",
            implicit_check_not(check)
        ),
        Obstacle::EndsAtFooter(prefix) => format!(
            "add a check below it on the last line that it should guard, or take `{prefix}` out of the RUN lines"
        ),
        Obstacle::Unknown => {
            "delete the check if it is not needed, or use the FileCheck of LLVM 22 to 24".into()
        }
        _ => "delete it, or move it to a copy of the test that stays hand-written".into(),
    }
}

fn implicit_check_not(check: &Quote) -> String {
    let pattern = check
        .text
        .split_once("-NOT:")
        .map_or("PATTERN", |(_, pattern)| pattern.trim());
    format!(
        "`--implicit-check-not={}`",
        shlex::try_quote(&pattern.replace('%', "%%")).unwrap_or_default()
    )
}

fn fix_prefixes(path: &Path) -> String {
    let path = path.display().to_string();
    format!(
        "`recheck --fix-prefixes {}`",
        shlex::try_quote(&path).unwrap_or_default()
    )
}

/// How a function can get the checks that it lacks.
pub(super) fn get_checks(unchecked: &Unchecked, path: &Path, args: &Args) -> String {
    match unchecked.reason {
        NoBlock::Disagreement(_) if args.prefix_goal().is_some() => {
            "give that RUN line a prefix of its own by hand, as the shared ones also serve checks that are not generated".into()
        }
        NoBlock::Disagreement(_) => format!("{} adds the prefixes that it needs", fix_prefixes(path)),
        NoBlock::MadeUp => "`--include-generated-funcs` also checks the functions that the compiler makes up".into(),
        _ => "write its checks by hand, as the generator finds no place for them".into(),
    }
}
