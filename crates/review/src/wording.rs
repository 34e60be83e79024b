//! The titles of changes, and their grammar. A title has its code between backticks, and no others.

use recheck_base::scan::to_string;

/// How many opcodes, words or clauses a title lists.
pub(crate) const LISTED: usize = 3;

pub(crate) fn code(code: impl AsRef<[u8]>) -> String {
    format!("`{}`", to_string(code.as_ref()).replace('`', "'"))
}

/// The stretches of a title without their backticks, and whether each is code.
pub(crate) fn parts(title: &str) -> impl Iterator<Item = (&str, bool)> {
    title.split('`').zip([false, true].into_iter().cycle())
}

/// Says that some things go and others come.
pub(crate) fn exchange([gone, come]: [Vec<String>; 2]) -> String {
    let (old, new) = (list(&gone), list(&come));
    match (gone.len(), come.len()) {
        (1, 0) => format!("{old} goes"),
        (_, 0) => format!("{old} go"),
        (0, 1) => format!("{new} is added"),
        (0, _) => format!("{new} are added"),
        (1, _) => format!("{old} becomes {new}"),
        _ => format!("{old} become {new}"),
    }
}

/// As in "a, b and c", or "a, b and 3 more".
pub(crate) fn list(things: &[String]) -> String {
    match things {
        [] | [_] => things.concat(),
        [others @ .., last] if things.len() <= LISTED => {
            format!("{} and {last}", others.join(", "))
        }
        _ => {
            let (first, rest) = things.split_at(LISTED - 1);
            format!("{} and {} more", first.join(", "), rest.len())
        }
    }
}

pub(crate) fn repeated(opcode: &str, times: i64) -> String {
    match times {
        1 => code(opcode),
        2 => format!("{} twice", code(opcode)),
        _ => format!("{} {times} times", code(opcode)),
    }
}

/// The first few `clauses`, and how many more there are.
pub(crate) fn first_of(clauses: &[String]) -> String {
    match clauses.split_at_checked(LISTED) {
        Some((first, rest @ [_, ..])) => format!("{}; and {} more", first.join("; "), rest.len()),
        _ => clauses.join("; "),
    }
}
