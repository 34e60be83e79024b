//! Finds the values in a line of IR that become FileCheck variables.

use std::ops::Range;

use recheck_base::scan::{Scan, is_digit, is_name};

/// Values in different spaces are different, even if their ids are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Local,
    Attributes,
    Global,
    Metadata,
}

/// The three ways in which a local can be written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// `%x`, or anything that is not a local.
    Value = 1,
    /// `label %x`
    Target = 2,
    /// `x:`
    Block = 4,
}

/// Whether blocks are values, as they are from version 5.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labels {
    Literal,
    Variable,
}

#[derive(Clone, Debug)]
pub(super) struct ValueToken<'a> {
    /// The lead, the id and any colon.
    pub(super) span: Range<usize>,
    pub(super) lead: &'a [u8],
    pub(super) id: &'a [u8],
    pub(super) space: Space,
    pub(super) form: Form,
    /// How its variable's name starts, if its id is a number.
    pub(super) stem: &'static str,
}

const ATTACHMENTS: &[(&str, &str)] = &[
    ("dbg", "DBG"),
    ("DIAssignID", "DIASSIGNID"),
    ("prof", "PROF"),
    ("tbaa", "TBAA"),
    ("tbaa.struct", "TBAA_STRUCT"),
    ("range", "RNG"),
    ("llvm.loop", "LOOP"),
    ("llvm.access.group", "ACC_GRP"),
];

/// A token that starts at the front of some text: the lengths of its lead and id, and what it is.
type TokenStart = (usize, usize, Space, Form, &'static str);

pub(super) fn in_function(line: &[u8], labels: Labels) -> impl Iterator<Item = ValueToken<'_>> {
    let has_labels = labels == Labels::Variable;
    scan(line, move |text, is_fresh| {
        let name = |lead: usize| text[lead..].run_of(is_name).0.len();
        match text {
            [b'l', ..] if has_labels && text.starts_with(b"label %") => {
                Some((7, name(7), Space::Local, Form::Target, "BB"))
            }
            [b'%', ..] => Some((1, name(1), Space::Local, Form::Value, "TMP")),
            [b'#', ..] => numbered(text, 1, Space::Attributes, "ATTR"),
            [b'@', rest @ ..] => match rest
                .run_of(|byte| is_name(byte) || byte == b'"' || byte == b'\\')
                .0
            {
                id if id.is_all(is_digit) => numbered(text, 1, Space::Global, "GLOB"),
                id => is_fresh.then_some((1, id.len(), Space::Global, Form::Value, "GLOBNAMED")),
            },
            [b'!', b'0'..=b'9', ..] if is_fresh => node(text, 0, "META"),
            [b'!', rest @ ..] => {
                let (kind, _) = rest
                    .some_of(|byte| byte.is_ascii_alphabetic() || byte == b'.')
                    .filter(|(_, rest)| rest.starts_with(b" !"))?;
                let known = ATTACHMENTS
                    .iter()
                    .find(|(name, _)| name.as_bytes() == kind)
                    .map(|&(_, stem)| stem);
                node(
                    text,
                    kind.len() + 2,
                    known
                        .or_else(|| (!kind.iter().any(u8::is_ascii_uppercase)).then_some("META"))?,
                )
            }
            [b',' | b' ' | b'(', b'!', ..] => node(text, 1, "META"),
            _ if has_labels && is_fresh => (text.get(name(0)) == Some(&b':'))
                .then(|| (0, name(0), Space::Local, Form::Block, "BB")),
            _ => None,
        }
    })
}

pub(super) fn in_global(line: &[u8]) -> impl Iterator<Item = ValueToken<'_>> {
    scan(line, |text, _| match text {
        [b'a', ..] if text.starts_with(b"attributes #") => {
            numbered(text, 12, Space::Attributes, "ATTR")
        }
        [b'@', ..] => numbered(text, 1, Space::Global, "GLOB"),
        [b'!', ..] => node(text, 0, "META"),
        _ => None,
    })
}

fn numbered(text: &[u8], lead: usize, space: Space, stem: &'static str) -> Option<TokenStart> {
    Some((
        lead,
        text[lead..].some_of(is_digit)?.0.len(),
        space,
        Form::Value,
        stem,
    ))
}

fn node(text: &[u8], lead: usize, stem: &'static str) -> Option<TokenStart> {
    numbered(text, lead + 1, Space::Metadata, stem)
        .map(|(_, digits, space, form, stem)| (lead, digits + 1, space, form, stem))
}

/// Tries `start` at each position. It is also told whether that is the line's start, or right after a token.
fn scan(
    line: &[u8],
    start: impl Fn(&[u8], bool) -> Option<TokenStart>,
) -> impl Iterator<Item = ValueToken<'_>> {
    let mut resume = 0;
    std::iter::from_fn(move || {
        let may_start = |&at: &usize| {
            at == resume
                || matches!(line[at], b'%' | b'#' | b'@' | b'!' | b'l' | b'a')
                || line.get(at + 1) == Some(&b'!')
        };
        let token = (resume..line.len()).filter(may_start).find_map(|at| {
            let (lead, id, space, form, stem) =
                start(&line[at..], at == resume).filter(|start| start.1 > 0)?;
            let end = at + lead + id + usize::from(form == Form::Block);
            let is_terminated = line
                .get(end)
                .is_none_or(|byte| byte.is_ascii_whitespace() || b",()}]".contains(byte));
            is_terminated.then(|| ValueToken {
                span: at..end,
                lead: &line[at..][..lead],
                id: &line[at + lead..][..id],
                space,
                form,
                stem,
            })
        })?;
        resume = token.span.end + 1;
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;
    use itertools::Itertools;

    use super::*;

    fn ids(line: &str, labels: Labels) -> String {
        in_function(line.as_bytes(), labels)
            .map(|token| format!("{:?}:{}", token.space, token.id.as_bstr()))
            .join(" ")
    }

    #[test]
    fn each_kind_of_value_is_found() {
        let line = "  %r = call i8 @0(ptr @named, i8 %a.b) #2, !dbg !7";
        assert_eq!(
            ids(line, Labels::Literal),
            "Local:r Global:0 Local:a.b Attributes:2 Metadata:!7"
        );
    }

    #[test]
    fn a_block_is_a_value_only_where_labels_are_variables() {
        assert_eq!(ids("exit:", Labels::Literal), "");
        assert_eq!(ids("exit:", Labels::Variable), "Local:exit");
    }
}
