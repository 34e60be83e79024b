//! Finds the functions in assembly that LLVM's scripts find, by a target's row.

use std::ops::Range;

use bstr::ByteSlice;

use super::targets::{End, Skip, Start, Tail, Target};
use crate::function::Found;
use crate::scan::{Scan, is_blank, is_digit, is_word, pattern};

/// A function in the lines of an output.
pub(super) struct Located<'a> {
    pub(super) name: Vec<u8>,
    /// What its label check matches.
    pub(super) label: Vec<u8>,
    /// From its start to the end of its body.
    pub(super) lines: Range<usize>,
    pub(super) body: Vec<&'a [u8]>,
    pub(super) found: Found,
}

pub(super) fn scan<'a>(target: &Target, lines: &[&'a [u8]]) -> Vec<Located<'a>> {
    let mut functions = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        let opening = opening(target.start, lines, start);
        let Some((name, first, first_line)) =
            opening.and_then(|(name, next)| skip_preamble(target, lines, name, next))
        else {
            start += 1;
            continue;
        };
        // Parity: the search does not stop at the next function.
        let Some(end) =
            (first..lines.len()).find(|&at| target.ends.iter().any(|&end| is_end(end, lines, at, name)))
        else {
            break;
        };
        let mut body = lines[first..end].to_vec();
        body.first_mut().into_iter().for_each(|line| *line = first_line);
        while body
            .pop_if(|line| line.is_indented() && line.trim_ascii_start().starts_with_any(target.trailers))
            .is_some()
        {}
        match target.tail {
            Tail::Keep => {}
            Tail::DropOne => drop(body.pop_if(|line| line.is_empty())),
            Tail::DropAll => while body.pop_if(|line| line.trim_ascii().is_empty()).is_some() {},
        }

        let suffix: &[u8] = match target.start {
            Start::Prototype => b"(",
            Start::NamedOp => b"",
            _ => b":",
        };
        let lines = if let Start::NamedOp = target.start { first..end } else { start..end.max(start + 1) };
        start = lines.end;
        functions.push(Located {
            name: name.into(),
            label: [name, suffix].concat(),
            lines,
            body,
            found: Found::ByScripts,
        });
    }
    functions
}

/// The name of the function that starts at line `at`, and the index of the line after its label.
fn opening<'a>(start: Start, lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let line = lines[at];
    let label =
        |marker| split_label(line).and_then(|(symbol, rest)| Some((symbol, named_in_comment(rest, marker)?)));
    let name = match start {
        Start::Label(marker) => {
            let (symbol, name) = label(marker)?;
            name.filter(|&name| symbol == name || symbol.after("_") == Some(name))
        }
        Start::BareLabel(marker, rule) => {
            let (symbol, name) = label(marker)?;
            (name.is_none_or(|name| name == symbol) && rule.allows(symbol)).then_some(symbol)
        }
        Start::Underscored(marker) => {
            label(marker).and_then(|(symbol, name)| name.filter(|_| symbol.after("_") == name))
        }
        Start::BareUnderscored(marker) => {
            let (symbol, name) = label(marker)?;
            symbol.after("_").filter(|&bare| name.is_none_or(|name| name == bare))
        }
        Start::Exported => {
            let (symbol, name) =
                line.trim_ascii_start().after(".globl")?.split_once_str("@ -- Begin function ")?;
            let is_label = |line: &[u8]| split_label(line).is_some_and(|(label, _)| label == symbol.trim());
            return (symbol.trim().after("_") == Some(name))
                .then(|| label_after(lines, at, is_label))
                .flatten()
                .map(|next| (name, next));
        }
        Start::Announced => {
            let name = line.contains(&b'#').then(|| line.split_once_str("# -- Begin function "))??.1;
            let is_label = |line: &[u8]| {
                let Some((symbol, rest)) = split_label(line) else { return false };
                [Some(symbol), symbol.after("."), symbol.after("_")].contains(&Some(name))
                    && named_in_comment(rest, "#")
                        .is_some_and(|named| named.is_none_or(|named| named == name))
            };
            return name
                .find_byteset(".:")
                .is_none()
                .then(|| label_after(lines, at, is_label))
                .flatten()
                .map(|next| (name, next));
        }
        Start::Typed => return typed_opening(lines, at),
        Start::Prototype => return prototype_opening(lines, at),
        Start::NamedOp => return named_op_opening(lines, at),
    };
    Some((name?, at + 1))
}

/// The symbol of a label in column 0, and what follows its colon.
pub(super) fn split_label(line: &[u8]) -> Option<(&[u8], &[u8])> {
    line.first().filter(|&&byte| !is_blank(byte))?;
    let quoted =
        line.after("\"").and_then(|rest| rest.find("\":")).map(|len| (&line[..len + 2], &line[len + 3..]));
    quoted.or_else(|| line.split_once_str(":"))
}

/// Reads what follows a label: nothing, or a comment that names the function.
fn named_in_comment<'a>(rest: &'a [u8], marker: &str) -> Option<Option<&'a [u8]>> {
    let rest = [" Function", " Tail Call"]
        .iter()
        .find_map(|kind| rest.strip_suffix(kind.as_bytes()))
        .unwrap_or(rest);
    if rest.is_empty() {
        return Some(None);
    }
    let comment = rest.trim_ascii_start().after(marker)?;
    let comment =
        comment.run_of(|byte| byte != b'@' && marker.as_bytes().contains(&byte)).1.trim_ascii_start();
    let name = comment.after("@").or_else(|| comment.after("-- Begin function "))?;
    Some(Some(name.after("\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name)))
}

/// The index after the first line that `is_label`, before the next function begins.
fn label_after(lines: &[&[u8]], at: usize, is_label: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let mut function = lines[at + 1..].iter().take_while(|line| !line.contains_str("-- Begin function"));
    Some(at + 2 + function.position(|line| is_label(line))?)
}

fn typed_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let symbol = lines[at].strip_suffix(b",@function")?.rsplit_once_str(".type")?.1.trim_ascii_start();
    let label_line =
        at + 1 + usize::from(lines.get(at + 1)?.trim_ascii_start().starts_with(b".amdgpu_hsa_kernel"));
    let rest = lines.get(label_line)?.after(symbol)?.after(":")?;
    let bare = symbol.after("_").or_else(|| symbol.after(".L")).unwrap_or(symbol);
    let name = named_in_comment(rest, ";")?.unwrap_or(bare);
    [symbol, bare].contains(&name).then_some((name, label_line + 1))
}

fn prototype_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    const KEYWORDS: &[&str] = &[".visible", ".func", ".entry", ".weak", ".extern", ".noreturn"];
    let mut rest = Some(lines[at]).filter(|line| line.starts_with_any(KEYWORDS))?;
    while let Some(after) = KEYWORDS.iter().find_map(|keyword| rest.after(keyword)?.some_of(is_blank)) {
        rest = after.1;
    }
    if rest.starts_with(b"(") {
        rest = rest.split_once_str(")")?.1.trim_ascii_start();
    }
    let (name, parameters) = rest.split_once_str("(")?;
    let following = [parameters].into_iter().chain(lines[at + 1..].iter().copied());
    let (offset, tail) =
        following.enumerate().find_map(|(offset, line)| Some((offset, line.split_once_str(")")?.1)))?;
    let next = at + offset + 1;
    let is_comment = |text: &[u8]| text.trim_ascii_start().starts_with(b"//");
    match tail {
        [] => Some((name, next + usize::from(lines.get(next).is_some_and(|line| is_comment(line))))),
        _ => is_comment(tail).then_some((name, next)),
    }
}

fn named_op_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let found = pattern!(r#"OpName (%\d+) "([^"]+)""#).captures(lines[at])?;
    let definition = [&found[1], b" = OpFunction"].concat();
    Some((
        found.get(2)?.as_bytes(),
        at + lines[at..].iter().rposition(|line| line.contains_str(&definition))?,
    ))
}

/// The name again, with the index and the text of the first line of the body.
fn skip_preamble<'a>(
    target: &Target,
    lines: &[&'a [u8]],
    name: &'a [u8],
    mut at: usize,
) -> Option<(&'a [u8], usize, &'a [u8])> {
    let is_directive = |at: usize, names: &[&str]| {
        let word = lines.get(at).map(|line| line.trim_ascii_start().run_of(|it| is_word(it) || it == b'.').0);
        word.is_some_and(|word| names.iter().any(|name| name.as_bytes() == word))
    };
    let is_block = |line: &[u8]| matches!(line, [b'#', b' ' | b'\t', ..] | [b'#', b'#', b' ' | b'\t', ..]);
    let run_end = |at: usize, names| (at..).find(|&at| !is_directive(at, names)).unwrap_or(at);
    let mut keeps_indent = !matches!(target.start, Start::NamedOp);

    for &skip in target.skips.iter().chain([&Skip::Any(target.preamble)]) {
        let rest = lines.get(at..)?;
        at += match skip {
            Skip::Local => {
                let is_local = |text: &[u8], end: &str| {
                    let symbol = text.after(".").unwrap_or(text).after("L");
                    symbol.and_then(|symbol| symbol.after(name)?.after("$local")) == Some(end.as_bytes())
                };
                let label = usize::from(is_local(rest.first()?, ":"));
                let typed = rest.get(label)?.trim_ascii_start().after(".type");
                label
                    + usize::from(
                        typed.is_some_and(|symbol| is_local(symbol.trim_ascii_start(), ",@function")),
                    )
            }
            Skip::Begin => {
                let empty = rest.iter().take_while(|line| line.is_empty()).count();
                let is_begin = |line: &[u8]| {
                    line.starts_with_any(&[".Lfunc_begin", "Lfunc_begin"]) && line.ends_with(b":")
                };
                if is_begin(rest.get(empty)?) { empty + 1 } else { 0 }
            }
            Skip::Cfi | Skip::CfiAndIndent => {
                let is_there = is_directive(at, &[".cfi_startproc"]);
                keeps_indent = !(is_there && matches!(skip, Skip::CfiAndIndent));
                usize::from(is_there)
            }
            Skip::Any(names) => run_end(at, names) - at,
            Skip::Required(name) => is_directive(at, &[name]).then_some(1)?,
            Skip::AtBlock => is_block(rest.first()?).then_some(0)?,
            Skip::ToBlock => rest
                .iter()
                .position(|line| is_block(line) || line.contains(&b':'))
                .filter(|&it| is_block(rest[it]))?,
            Skip::Through(names) => {
                let is_obstacle =
                    |line: &[u8]| line.contains(&b':') && !line.starts_with_any(&[".Ltmp", "Ltmp"]);
                let first =
                    (at..lines.len()).find(|&at| is_directive(at, names) || is_obstacle(lines[at]))?;
                is_directive(first, names).then(|| run_end(first, names) - at)?
            }
            Skip::ToComment => rest.iter().position(|line| line.contains(&b'#'))?,
        };
    }
    let first_line = lines.get(at)?;
    Some((name, at, if keeps_indent { first_line } else { first_line.trim_ascii_start() }))
}

pub(super) fn is_end(end: End, lines: &[&[u8]], at: usize, name: &[u8]) -> bool {
    let text = lines[at].trim_ascii_start();
    let is_numbered = |rest: Option<&[u8]>| {
        rest.and_then(|rest| rest.some_of(is_digit)).is_some_and(|(_, rest)| rest.starts_with(b":"))
    };
    match end {
        End::Closing => is_numbered([".Lfunc_end", "$func_end"].iter().find_map(|start| text.after(start))),
        End::Starting(start) => text.starts_with_str(start),
        End::Exactly(line) => text == line.as_bytes(),
        End::SizedLabel => {
            let mut following =
                lines[at + 1..].iter().map(|line| line.trim_ascii_start()).filter(|line| !line.is_empty());
            text.ends_with(b":") && following.next().is_some_and(|next| next.starts_with(b".size"))
        }
        End::Marker => text
            .some_of(|byte| b"#;@/!*".contains(&byte))
            .is_some_and(|(_, rest)| rest.starts_with(b" -- End function")),
        End::Traceback => is_numbered(text.after("L..").and_then(|rest| rest.after(name))),
        End::PastOpFunction => at > 0 && lines[at - 1].ends_with(b"OpFunctionEnd"),
    }
}
