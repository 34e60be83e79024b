//! `--replace-value-regex`: text that matches a pattern is checked by the pattern.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::splice;

use crate::Error;
use crate::settings::filter::UserPattern;

/// The new name, if the pattern matches at its start.
pub(super) fn in_name(pattern: &UserPattern, name: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    let first = pattern
        .matches(name)?
        .into_iter()
        .next()
        .filter(|groups| groups[0].start == 0);
    first
        .map(|groups| replace(pattern, &specialize(pattern, name, &groups), name))
        .transpose()
}

pub(super) fn in_body(pattern: &UserPattern, body: &[u8]) -> Result<Vec<u8>, Error> {
    let matches = pattern.matches(body)?;
    let mut sources = matches
        .iter()
        .map(|groups| specialize(pattern, body, groups))
        .unique();
    sources.try_fold(body.to_vec(), |body, source| {
        replace(pattern, &source, &body)
    })
}

/// The pattern with each group replaced by the text that it matched.
fn specialize(pattern: &UserPattern, text: &[u8], groups: &[Range<usize>]) -> String {
    groups[1..]
        .iter()
        .fold(pattern.source().to_owned(), |source, group| {
            let needs_escape = |c: char| c.is_whitespace() || r"()[]{}?*+-|^$\.&~#".contains(c);
            let escape = |c: char| needs_escape(c).then_some('\\').into_iter().chain([c]);
            let around = source
                .split_once('(')
                .and_then(|(before, rest)| Some((before, rest.split_once(')')?.1)));
            let captured: String = text[group.clone()].chars().flat_map(escape).collect();
            around.map_or_else(
                || source.clone(),
                |(before, after)| [before, &captured, after].concat(),
            )
        })
}

fn replace(original: &UserPattern, source: &str, text: &[u8]) -> Result<Vec<u8>, Error> {
    let matches = if source == original.source() {
        original.matches(text)
    } else {
        UserPattern::new(source)?.matches(text)
    }?;
    let regex = format!("{{{{{source}}}}}");
    Ok(splice(
        text,
        matches
            .into_iter()
            .map(|groups| (groups[0].clone(), &regex)),
    ))
}
