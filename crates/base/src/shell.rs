//! Cuts a command into words and operators, as lit's shell does.
//!
//! A word is a slice of the command, with its quotes. So a caller can tell where it stands, and edit it.

use crate::scan::{Scan, extent};

/// Longer operators come before those that they start with.
const OPERATORS: &[&str] = &[
    "||", "&&", "&>", "|", "&", ";", "<<", "<&", "<", ">>", ">&", ">", "1>>", "1>&", "1>", "2>>",
    "2>&", "2>",
];

/// A piece of a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Token<'a> {
    /// As it is written. A word with an open quote runs to the end of the command.
    pub text: &'a [u8],
    /// The operator that it is, unless it is a word.
    pub operator: Option<&'static str>,
}

/// The tokens of `command`, in order.
pub fn tokens(mut command: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        command = command.run_of(is_space).1;
        let operator = OPERATORS
            .iter()
            .copied()
            .find(|operator| command.after(operator).is_some());
        let text;
        (text, command) = command.split_at(operator.map_or_else(|| word_len(command), str::len));
        (!text.is_empty()).then_some(Token { text, operator })
    })
}

/// The words of each command of a pipeline. Tokens that touch count as one word, as in `2>&1`.
pub fn stages(pipeline: &[u8]) -> Vec<Vec<&[u8]>> {
    let tokens = Vec::from_iter(tokens(pipeline));
    let span = |first: &Token<'_>, last: &Token<'_>| extent(pipeline, first.text, last.text);
    let touch = |one: &Token<'_>, next: &Token<'_>| {
        span(one, next).len() == one.text.len() + next.text.len()
    };
    let word = |tokens: &[Token<'_>]| &pipeline[span(&tokens[0], &tokens[tokens.len() - 1])];
    let stages = tokens.split(|token| token.operator == Some("|"));
    stages
        .map(|stage| stage.chunk_by(touch).map(word).collect())
        .collect()
}

/// The name of the option `arg` without its dashes, and any value after `=`.
pub fn option(arg: &str) -> Option<(&str, Option<&str>)> {
    let option = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-'))?;
    Some(
        option
            .split_once('=')
            .map_or((option, None), |(name, value)| (name, Some(value))),
    )
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn word_len(text: &[u8]) -> usize {
    let (mut bytes, mut quote) = (text.iter().enumerate(), None);
    while let Some((at, &byte)) = bytes.next() {
        match (quote, byte) {
            (None, _) if is_space(byte) || b"|&;<>".contains(&byte) => return at,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None | Some(b'"'), b'\\') => drop(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_hide_operators() {
        let stages = super::stages(br#"sed 's/a|b/ /' "\"|" <%s 2>&1|FileCheck a\ b 'open | "#);
        let stages = stages.iter().map(|words| words.join(&b'_'));
        assert_eq!(
            bstr::join("\n", stages),
            b"sed_'s/a|b/ /'_\"\\\"|\"_<%s_2>&1\nFileCheck_a\\ b_'open | "
        );
    }
}
