//! Python's regular expressions, as lit's substitutions and the scripts' filters are written.

/// A unit of a Python pattern.
#[derive(Clone, Copy)]
enum Atom<'a> {
    Literal(char),
    Quantifier(&'a str),
    /// Anything else, which Rust reads as Python does.
    Syntax(&'a str),
}

/// The pattern in the syntax of the `fancy-regex` crate.
///
/// In Python `\<` is literal, `\Z` is the very end, and classes neither nest nor have operators.
pub fn translate(source: &str) -> String {
    let mut translated = String::new();
    for token in tokens(source) {
        match token {
            Atom::Literal(char) if r"\.+*?()|[]{}^$".contains(char) => {
                translated.extend(['\\', char])
            }
            Atom::Literal(char) => translated.push(char),
            Atom::Syntax(r"\Z") => translated.push_str(r"\z"),
            Atom::Syntax(class) if class.starts_with('[') => push_class(&mut translated, class),
            Atom::Syntax(text) | Atom::Quantifier(text) => translated.push_str(text),
        }
    }
    translated
}

fn push_class(out: &mut String, class: &str) {
    let mut chars = class.char_indices();
    while let Some((at, char)) = chars.next() {
        let is_member = at > 0 && at + 1 < class.len();
        match char {
            '\\' => match chars.next() {
                Some((_, literal @ ('<' | '>'))) => out.push(literal),
                escaped => out.extend(['\\'].into_iter().chain(escaped.map(|(_, char)| char))),
            },
            '[' | ']' | '&' | '~' if is_member => out.extend(['\\', char]),
            _ => out.push(char),
        }
    }
}

/// The one text that the pattern matches, if it has no operator.
pub fn as_text(source: &str) -> Option<String> {
    let literal = |token| match token {
        Atom::Literal(char) => Some(char),
        _ => None,
    };
    tokens(source).map(literal).collect()
}

/// Text that every match holds: the longest run outside any group. It is empty if that is hard to tell.
pub fn required_text(source: &str) -> String {
    let (mut runs, mut run, mut depth) = (Vec::new(), String::new(), 0_usize);
    let (mut tokens, sets_flags) = (tokens(source), |char: char| char.is_ascii_lowercase());
    while let Some(token) = tokens.next() {
        match token {
            Atom::Literal(char) if depth == 0 => {
                run.push(char);
                continue;
            }
            Atom::Quantifier(_) => drop(run.pop()),
            Atom::Syntax("|") if depth == 0 => return String::new(),
            Atom::Syntax("(?") => match tokens.next() {
                Some(Atom::Literal(char)) if !sets_flags(char) => depth += 1,
                _ => return String::new(),
            },
            Atom::Syntax("(") => depth += 1,
            Atom::Syntax(")") => depth = depth.saturating_sub(1),
            // What follows these is the code of a character, not text.
            Atom::Syntax(r"\x" | r"\u" | r"\U" | r"\N" | r"\0" | r"\1") => return String::new(),
            _ => {}
        }
        runs.push(std::mem::take(&mut run));
    }
    runs.into_iter()
        .chain([run])
        .max_by_key(String::len)
        .unwrap_or_default()
}

fn tokens(mut rest: &str) -> impl Iterator<Item = Atom<'_>> {
    std::iter::from_fn(move || {
        let mut chars = rest.chars();
        let syntax = |len: usize| (Atom::Syntax(&rest[..len]), len);
        let (token, len) = match (chars.next()?, chars.next()) {
            ('\\', Some(escaped)) if escaped.is_ascii_alphanumeric() => syntax(2),
            ('\\', Some(escaped)) => (Atom::Literal(escaped), 1 + escaped.len_utf8()),
            ('[', _) => syntax(class_len(rest)),
            ('(', Some('?')) => syntax(2),
            ('(' | ')' | '|' | '.' | '^' | '$', _) => syntax(1),
            ('*' | '+' | '?', _) => (Atom::Quantifier(&rest[..1]), 1),
            ('{', _) if let Some(len) = count_len(rest) => (Atom::Quantifier(&rest[..len]), len),
            (char, _) => (Atom::Literal(char), char.len_utf8()),
        };
        rest = &rest[len..];
        Some(token)
    })
}

/// The length of the class that `text` starts with. A `]` that comes first is a member.
fn class_len(text: &str) -> usize {
    let first = if text.starts_with("[^") { 2 } else { 1 };
    let mut bytes = text.bytes().enumerate().skip(first);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b']' if at > first => return at + 1,
            _ => {}
        }
    }
    text.len()
}

/// The length of a count such as `{2,3}`. To Python any other brace is text.
fn count_len(text: &str) -> Option<usize> {
    let (count, _) = text[1..].split_once('}')?;
    let is_count = !count.is_empty()
        && count
            .chars()
            .all(|char| char.is_ascii_digit() || char == ',');
    is_count.then_some(count.len() + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_python_reads_otherwise_is_translated() {
        assert_eq!(translate(r"\<a\>\Z"), r"<a>\z");
        assert_eq!(translate(r"[][&~\<]+"), r"[\]\[\&\~<]+");
        assert_eq!(translate("%{x}a{2,3}"), r"%\{x\}a{2,3}");
        assert_eq!(as_text(r"%\{x\}").as_deref(), Some("%{x}"));
        assert_eq!(required_text(r"(?<!-)\bllvm-dis\b"), "llvm-dis");
    }
}
