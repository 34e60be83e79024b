//! Splits and quotes the words of `UTC_ARGS`.
//!
//! This is not quite a shell's syntax: `#` starts no comment, and `"\$"` keeps its backslash.

/// `None` if a quote is not closed.
pub(crate) fn split(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let (mut word, mut quote) = (None::<String>, None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, c) if c.is_ascii_whitespace() => words.extend(word.take()),
            (None, '"' | '\'') => (quote, word) = (Some(c), word.or(Some(String::new()))),
            (Some(opening), c) if c == opening => quote = None,
            (None, '\\') => word.get_or_insert_default().push(chars.next()?),
            (Some('"'), '\\') => {
                word.get_or_insert_default().push(
                    chars
                        .next_if(|next| matches!(next, '"' | '\\'))
                        .unwrap_or('\\'),
                );
            }
            (_, c) => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn reads_back(written: &str, value: &str) -> bool {
    split(written).is_some_and(|words| words == [value])
}

/// `value` in double quotes, with escapes only if it would not survive without them.
pub(super) fn quoted(value: &str) -> String {
    let plain = format!("\"{value}\"");
    if reads_back(&plain, value) {
        plain
    } else {
        format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
    }
}

pub(super) fn bare(value: &str) -> String {
    if reads_back(value, value) {
        value.into()
    } else {
        quoted(value)
    }
}
