//! The grammar of titles.

/// How many opcodes, words or clauses a title lists.
pub(super) const LISTED: usize = 3;

/// Says that some things go and others come.
pub(super) fn exchange([gone, come]: [Vec<String>; 2]) -> String {
    let verb = |things: &[String], one, many| if things.len() == 1 { one } else { many };
    match (&gone[..], &come[..]) {
        (_, []) => format!("{} {}", list(&gone), verb(&gone, "goes", "go")),
        ([], _) => format!("{} {} added", list(&come), verb(&come, "is", "are")),
        _ => format!(
            "{} {} {}",
            list(&gone),
            verb(&gone, "becomes", "become"),
            list(&come)
        ),
    }
}

pub(super) fn list(things: &[String]) -> String {
    match things {
        [] => String::new(),
        [one] => one.clone(),
        [others @ .., last] if things.len() <= LISTED => {
            format!("{} and {last}", others.join(", "))
        }
        _ => format!(
            "{} and {} more",
            things[..LISTED - 1].join(", "),
            things.len() - (LISTED - 1)
        ),
    }
}

pub(super) fn repeated(opcode: &str, times: i64) -> String {
    match times {
        1 => quoted(opcode),
        2 => format!("{} twice", quoted(opcode)),
        _ => format!("{} {times} times", quoted(opcode)),
    }
}

pub(super) fn quoted(code: impl AsRef<[u8]>) -> String {
    format!(
        "`{}`",
        String::from_utf8_lossy(code.as_ref()).replace('`', "'")
    )
}

pub(super) fn first_of(clauses: &[String]) -> String {
    match clauses.split_at_checked(LISTED) {
        Some((first, rest @ [_, ..])) => format!("{}; and {} more", first.join("; "), rest.len()),
        _ => clauses.join("; "),
    }
}
