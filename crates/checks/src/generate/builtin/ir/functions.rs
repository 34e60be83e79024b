//! Finds the functions in printed IR, and tells when two of them can share checks.

use bstr::ByteSlice;
use recheck_base::scan::{
    Scan, extent, is_blank, is_digit, is_word, splice, squeezed, without_comment,
};

use super::tokens::{self, Space, ValueToken};
use super::{embedded, value_regex, whitespace};
use crate::Error;
use crate::generate::generator::{Found, Heading, IrHeading, Reader, Unit};
use crate::settings::filter::UserPattern;
use crate::settings::options::Opt;
use crate::syntax::outline::{split_ir_name, unquote};

pub(crate) fn read(reader: &Reader<'_>) -> Result<Vec<Unit>, Error> {
    let replacements = UserPattern::each(reader.options.list(Opt::ReplaceValueRegex), "{}")?;
    let output = reader.output;
    let lines: Vec<&[u8]> = embedded::lines(output).collect();
    let mut functions = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        if let Some((name, heading)) = heading(reader, &lines[..=at]) {
            let Some(len) = lines[at..].iter().position(|&line| line == b"}") else {
                break;
            };
            let body_range = extent(output, lines[at], lines[at + len - 1]);
            functions.push(Unit {
                body_range,
                ..function(
                    reader,
                    name,
                    heading,
                    &lines[at + 1..at + len],
                    &replacements,
                )?
            });
            at += len;
        }
        at += 1;
    }
    Ok(functions)
}

/// The name and the heading of the function that starts at the last of `lines`.
fn heading(reader: &Reader<'_>, lines: &[&[u8]]) -> Option<(Vec<u8>, IrHeading)> {
    let (line, above) = lines.split_last()?;
    let (_, rest) = line.trim_ascii_start().after("define")?.some_of(is_blank)?;
    let (head, rest) = rest.split_once_str("@")?;
    let (name, signature) =
        split_ir_name(rest).filter(|(_, rest)| rest.starts_with(b"(") && rest.ends_with(b"{"))?;

    let comment = above
        .iter()
        .rfind(|line| !line.trim_ascii().is_empty())
        .and_then(|line| line.after("; Function Attrs: "));
    // Parity: attributes with a string among them are not checked.
    let is_plain = |text: &&[u8]| {
        text.iter()
            .all(|&byte| is_word(byte) || b" ():,".contains(&byte))
    };
    let attributes = comment
        .filter(|_| reader.options.has(Opt::CheckAttributes))
        .filter(is_plain)
        .unwrap_or_default();
    let (head, signature) = if reader.options.checks_signature() {
        (head, signature)
    } else {
        (&b""[..], &b"("[..])
    };
    let plain_name = unquote(name).into_owned();
    let [attributes, head, name, signature] = [attributes, head, name, &squeezed(signature)]
        .map(|text| reader.literal(text).into_owned());
    let heading = IrHeading {
        attributes,
        head,
        name,
        signature,
    };
    Some((plain_name, heading))
}

fn function(
    reader: &Reader<'_>,
    name: Vec<u8>,
    mut heading: IrHeading,
    lines: &[&[u8]],
    replacements: &[UserPattern],
) -> Result<Unit, Error> {
    let mut body = reader
        .literal(&whitespace::normalize(
            &reader.filters.apply(lines.to_vec())?,
        ))
        .into_owned();
    if reader.options.has(Opt::ScrubAttributes) {
        body = body
            .lines()
            .flat_map(|line| without_attribute_groups(line).iter().chain(b"\n"))
            .copied()
            .collect();
    }
    let found = Found::by_scripts_if(!heading.name.starts_with(b"\""));
    let mut function = Unit {
        name,
        body,
        found,
        ..Unit::default()
    }
    .shorten_if_stress();
    for pattern in replacements {
        if let Some(name) = value_regex::in_name(pattern, &heading.name)? {
            (function.name, heading.name) = (name.clone(), name);
        }
        let replaced = value_regex::in_body(pattern, &function.body)?;
        let original = std::mem::replace(&mut function.body, replaced);
        // Parity: runs that differ only in the names of arguments share the body as it was before
        // `--replace-value-regex`.
        function.loose_body.get_or_insert(original);
    }
    Ok(Unit {
        heading: Heading::Ir(heading),
        ..function
    })
}

fn without_attribute_groups(mut line: &[u8]) -> &[u8] {
    while let Some((rest, _)) = line
        .rsplit_once_str("#")
        .filter(|(_, group)| group.is_all(is_digit))
    {
        line = rest.trim_ascii_end();
    }
    line
}

/// Whether the two differ only in comments and in the names of their arguments.
pub(crate) fn nearly_equal(one: &Unit, other: &Unit) -> bool {
    let (Heading::Ir(ours), Heading::Ir(theirs)) = (&one.heading, &other.heading) else {
        return false;
    };
    ours.head == theirs.head
        && ours.attributes == theirs.attributes
        && essence(one, ours) == essence(other, theirs)
}

/// The signature and the body without comments, each argument replaced by its position.
fn essence(function: &Unit, heading: &IrHeading) -> Vec<u8> {
    let locals = |line| {
        tokens::in_function(line, tokens::Labels::Literal)
            .filter(|token| token.space == Space::Local)
    };
    let arguments: Vec<&[u8]> = locals(&heading.signature).map(|token| token.id).collect();
    let mut essence = Vec::new();
    let lines = function
        .loose_body()
        .lines()
        .filter(|line| !line.trim_ascii_start().starts_with(b";"));
    for line in [&heading.signature[..]]
        .into_iter()
        .chain(lines.map(without_comment))
    {
        let by_position = |token: ValueToken<'_>| {
            let position = arguments
                .iter()
                .position(|&argument| argument == token.id)?;
            Some((token.span, position.to_ne_bytes()))
        };
        essence.extend(splice(line, locals(line).filter_map(by_position)));
        essence.push(b'\n');
    }
    essence
}
