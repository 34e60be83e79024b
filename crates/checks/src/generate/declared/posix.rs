//! Writes a pattern of the `regex` crate in the POSIX dialect that FileCheck reads.

use itertools::Itertools;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

/// The largest count that FileCheck takes between braces.
const MAX_COUNT: u32 = 255;

/// A pattern that matches at least what `pattern` does. `None` if that is invalid, or may match nothing.
pub(super) fn translate(pattern: &str) -> Option<String> {
    let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
    let tree = parser.parse(pattern).ok()?;
    (tree.properties().minimum_len()? > 0).then(|| write(&tree))
}

fn write(tree: &Hir) -> String {
    match tree.kind() {
        // FileCheck has no `\b`, and the text around a variable already says where it starts and ends.
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => literal.0.iter().map(|&byte| one(byte)).collect(),
        HirKind::Class(class) => set(class),
        HirKind::Capture(group) => write(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(write).collect(),
        HirKind::Repetition(repetition) => repeat(repetition),
        HirKind::Alternation(branches) => {
            let (empty, branches): (Vec<_>, Vec<_>) =
                branches.iter().map(write).partition(String::is_empty);
            match (branches.join("|"), empty.is_empty()) {
                (branches, _) if branches.is_empty() => branches,
                (branches, true) => format!("({branches})"),
                (branches, false) => format!("({branches})?"),
            }
        }
    }
}

fn repeat(repetition: &Repetition) -> String {
    let count = match (
        repetition.min,
        repetition.max.filter(|&max| max <= MAX_COUNT),
    ) {
        (0, Some(1)) => "?".into(),
        (0, None) => "*".into(),
        (_, None) => "+".into(),
        (min, Some(max)) => format!("{{{min},{max}}}"),
    };
    match (write(&repetition.sub), repetition.sub.kind()) {
        (nothing, _) if nothing.is_empty() => nothing,
        (atom, HirKind::Class(_)) => format!("{atom}{count}"),
        (group, _) => format!("({group}){count}"),
    }
}

fn one(byte: u8) -> String {
    match char::from(byte) {
        special if r"\.+*?()|[]{}^$".contains(special) => format!(r"\{special}"),
        plain if plain.is_ascii_graphic() || plain == ' ' => plain.into(),
        _ => ".".into(),
    }
}

fn set(class: &Class) -> String {
    let class = match class {
        Class::Bytes(bytes) => Some(bytes.clone()),
        Class::Unicode(chars) => chars.to_byte_class(),
    };
    let Some(class) = class else {
        return ".".into();
    };
    let bytes = class.iter().flat_map(|range| range.start()..=range.end());
    let members = bytes.filter(|byte| !byte.is_ascii_control()).collect_vec();
    // FileCheck counts brackets and skips escapes to find a variable's end, even within a set.
    let is_awkward = |byte: &u8| !byte.is_ascii() || br"[]\^".contains(byte);
    if members.is_empty() || members.iter().any(is_awkward) {
        let has_blank = members.is_empty() || members.contains(&b' ');
        return if has_blank { "." } else { "[^ ]" }.into();
    }

    let mut set = String::from("[");
    let adjoin = |&one: &u8, &next: &u8| {
        one + 1 == next && one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric()
    };
    for run in members.chunk_by(adjoin) {
        match *run {
            [b'-'] => set.insert(1, '-'),
            [first, _, .., last] => set.extend([first, b'-', last].map(char::from)),
            _ => set.extend(run.iter().copied().map(char::from)),
        }
    }
    set + "]"
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn patterns_are_written_as_filecheck_reads_them() {
        for (ours, theirs) in [
            (r"\b_\d+\b", "_[0-9]+"),
            (r"%[\w.-]+", "%[-.0-9A-Z_a-z]+"),
            (r"(?:bb|label)\.\d{1,3}", r"(bb|label)\.[0-9]{1,3}"),
            (r"\$(?:ab)*\S", r"\$(ab)*[^ ]"),
        ] {
            assert_eq!(translate(ours).as_deref(), Some(theirs));
        }
        assert_eq!(translate(r"\d*"), None);
    }
}
