//! Finds the functions in assembly that LLVM's scripts find, using the patterns of the back end's `Target`.

use std::ops::Range;

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::{Scan, is_blank, is_digit, is_word};

use crate::generate::generator::Found;
use crate::settings::targets::{End, Preamble, Start, Tail, Target};

/// A function in the lines of an output.
pub(super) struct Located<'a> {
    pub(super) name: Vec<u8>,
    /// What its label check matches.
    pub(super) label: Vec<u8>,
    /// From its start to the end of its body.
    pub(super) lines: Range<usize>,
    pub(super) body: Vec<&'a [u8]>,
    pub(super) has_final_newline: bool,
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
        // Parity: a function that lacks an end of its own runs on to that of the next.
        let Some(end) = (first..lines.len())
            .find(|&at| target.ends.iter().any(|&end| is_end(end, lines, at, name)))
        else {
            break;
        };
        let mut body = lines[first..end].to_vec();
        body.first_mut()
            .into_iter()
            .for_each(|line| *line = first_line);
        while body
            .pop_if(|line| {
                line.is_indented() && line.trim_ascii_start().starts_with_any(target.trailers)
            })
            .is_some()
        {}
        let has_final_newline = match target.tail {
            Tail::Keep => true,
            Tail::DropOne => body.pop_if(|line| line.is_empty()).is_some(),
            Tail::DropAll => {
                while body.pop_if(|line| line.trim_ascii().is_empty()).is_some() {}
                false
            }
        };

        let suffix: &[u8] = match target.start {
            Start::Prototype => b"(",
            Start::NamedOp => b"",
            _ => b":",
        };
        let lines = if let Start::NamedOp = target.start {
            first..end
        } else {
            start..end.max(start + 1)
        };
        start = lines.end;
        functions.push(Located {
            name: name.into(),
            label: [name, suffix].concat(),
            lines,
            body,
            has_final_newline,
            found: Found::ByScripts,
        });
    }
    functions
}

/// The name of the function that starts at line `at`, and the index of the line after its label.
fn opening<'a>(start: Start, lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let line = lines[at];
    let label = |marker| {
        split_label(line).and_then(|(symbol, rest)| Some((symbol, named_in_comment(rest, marker)?)))
    };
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
            symbol
                .after("_")
                .filter(|&bare| name.is_none_or(|name| name == bare))
        }
        Start::Exported => {
            let (symbol, name) = line
                .trim_ascii_start()
                .after(".globl")?
                .split_once_str("@ -- Begin function ")?;
            let is_label =
                |line: &[u8]| split_label(line).is_some_and(|(label, _)| label == symbol.trim());
            return (symbol.trim().after("_") == Some(name))
                .then(|| label_after(lines, at, is_label))
                .flatten()
                .map(|next| (name, next));
        }
        Start::Announced => {
            let name = line
                .contains(&b'#')
                .then(|| line.split_once_str("# -- Begin function "))??
                .1;
            let is_label = |line: &[u8]| {
                let Some((symbol, rest)) = split_label(line) else {
                    return false;
                };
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
    let quoted = line
        .after("\"")
        .and_then(|rest| rest.find("\":"))
        .map(|len| (&line[..len + 2], &line[len + 3..]));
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
    let comment = comment
        .run_of(|byte| byte != b'@' && marker.as_bytes().contains(&byte))
        .1
        .trim_ascii_start();
    let name = comment
        .after("@")
        .or_else(|| comment.after("-- Begin function "))?;
    Some(Some(name.strip_circumfix(b"\"", b"\"").unwrap_or(name)))
}

/// The index after the first line that `is_label`, before the next function begins.
fn label_after(lines: &[&[u8]], at: usize, is_label: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let mut function = lines[at + 1..]
        .iter()
        .take_while(|line| !line.contains_str("-- Begin function"));
    Some(at + 2 + function.position(|line| is_label(line))?)
}

fn typed_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let symbol = lines[at]
        .strip_suffix(b",@function")?
        .rsplit_once_str(".type")?
        .1
        .trim_ascii_start();
    let label_line = at
        + 1
        + usize::from(
            lines
                .get(at + 1)?
                .trim_ascii_start()
                .starts_with(b".amdgpu_hsa_kernel"),
        );
    let rest = lines.get(label_line)?.after(symbol)?.after(":")?;
    let bare = symbol
        .after("_")
        .or_else(|| symbol.after(".L"))
        .unwrap_or(symbol);
    let name = named_in_comment(rest, ";")?.unwrap_or(bare);
    [symbol, bare]
        .contains(&name)
        .then_some((name, label_line + 1))
}

fn prototype_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    const KEYWORDS: &[&str] = &[
        ".visible",
        ".func",
        ".entry",
        ".weak",
        ".extern",
        ".noreturn",
    ];
    let mut rest = Some(lines[at]).filter(|line| line.starts_with_any(KEYWORDS))?;
    while let Some(after) = KEYWORDS
        .iter()
        .find_map(|keyword| rest.after(keyword)?.some_of(is_blank))
    {
        rest = after.1;
    }
    if rest.starts_with(b"(") {
        rest = rest.split_once_str(")")?.1.trim_ascii_start();
    }
    let (name, parameters) = rest.split_once_str("(")?;
    let following = [parameters]
        .into_iter()
        .chain(lines[at + 1..].iter().copied());
    let (offset, tail) = following
        .enumerate()
        .find_map(|(offset, line)| Some((offset, line.split_once_str(")")?.1)))?;
    let next = at + offset + 1;
    let is_comment = |text: &[u8]| text.trim_ascii_start().starts_with(b"//");
    match tail {
        [] => Some((
            name,
            next + usize::from(lines.get(next).is_some_and(|line| is_comment(line))),
        )),
        _ => is_comment(tail).then_some((name, next)),
    }
}

fn named_op_opening<'a>(lines: &[&'a [u8]], at: usize) -> Option<(&'a [u8], usize)> {
    let found = pattern!(r#"OpName (%\d+) "([^"]+)""#).captures(lines[at])?;
    let definition = [&found[1], b" = OpFunction"].concat();
    Some((
        found.get(2)?.as_bytes(),
        at + lines[at..]
            .iter()
            .rposition(|line| line.contains_str(&definition))?,
    ))
}

/// The name again, with the index and the text of the first line of the body.
fn skip_preamble<'a>(
    target: &Target,
    lines: &[&'a [u8]],
    name: &'a [u8],
    mut at: usize,
) -> Option<(&'a [u8], usize, &'a [u8])> {
    let mut keeps_indent = !matches!(target.start, Start::NamedOp);
    for &preamble in target.skips.iter().chain([&Preamble::Any(target.preamble)]) {
        let len = preamble_len(preamble, lines.get(at..)?, name)?;
        keeps_indent &= !(len > 0 && matches!(preamble, Preamble::CfiAndIndent));
        at += len;
    }
    let first_line = lines.get(at)?;
    Some((
        name,
        at,
        if keeps_indent {
            first_line
        } else {
            first_line.trim_ascii_start()
        },
    ))
}

/// How many of `lines` are this part of the preamble. `None` if they do not start a function after all.
fn preamble_len(preamble: Preamble, lines: &[&[u8]], name: &[u8]) -> Option<usize> {
    let run_len = |from: usize, names| {
        lines[from..]
            .iter()
            .take_while(|line| is_directive(line, names))
            .count()
    };
    match preamble {
        Preamble::Local => local_alias_len(lines, name),
        Preamble::Begin => {
            let empty = lines.iter().take_while(|line| line.is_empty()).count();
            let line = lines.get(empty)?;
            let is_begin =
                line.starts_with_any(&[".Lfunc_begin", "Lfunc_begin"]) && line.ends_with(b":");
            Some(if is_begin { empty + 1 } else { 0 })
        }
        Preamble::Cfi | Preamble::CfiAndIndent => Some(run_len(0, &[".cfi_startproc"]).min(1)),
        Preamble::Any(names) => Some(run_len(0, names)),
        Preamble::Required(name) => is_directive(lines.first()?, &[name]).then_some(1),
        Preamble::AtBlock(marker) => is_block(lines.first()?, marker).then_some(0),
        Preamble::Expecting(name) => {
            let is_symbol =
                |line: &[u8]| split_label(line).is_some() && !line.starts_with_any(&[".L", "#"]);
            let mut ahead = lines.iter().take_while(|line| !is_symbol(line));
            ahead.any(|line| is_directive(line, &[name])).then_some(0)
        }
        Preamble::ToBlock => {
            let first = lines
                .iter()
                .position(|line| is_block(line, "#") || line.contains(&b':'))?;
            is_block(lines[first], "#").then_some(first)
        }
        Preamble::Through(names) => {
            let is_obstacle =
                |line: &[u8]| line.contains(&b':') && !line.starts_with_any(&[".Ltmp", "Ltmp"]);
            let first = lines
                .iter()
                .position(|line| is_directive(line, names) || is_obstacle(line))?;
            is_directive(lines[first], names).then(|| first + run_len(first, names))
        }
        Preamble::ToComment => lines.iter().position(|line| line.contains(&b'#')),
    }
}

fn is_directive(line: &[u8], names: &[&str]) -> bool {
    let (word, _) = line
        .trim_ascii_start()
        .run_of(|byte| is_word(byte) || byte == b'.');
    names.iter().any(|name| name.as_bytes() == word)
}

/// Whether the line is a comment in column 0, as `# %bb.0:` is.
fn is_block(line: &[u8], marker: &str) -> bool {
    line.after(marker)
        .is_some_and(|rest| rest.after(marker).unwrap_or(rest).is_indented())
}

fn local_alias_len(lines: &[&[u8]], name: &[u8]) -> Option<usize> {
    let is_alias = |text: &[u8], end: &str| {
        let symbol = text.after(".").unwrap_or(text).after("L");
        symbol.and_then(|symbol| symbol.after(name)?.after("$local")) == Some(end.as_bytes())
    };
    let label = usize::from(is_alias(lines.first()?, ":"));
    let typed = lines.get(label)?.trim_ascii_start().after(".type");
    Some(
        label
            + usize::from(
                typed.is_some_and(|directive| is_alias(directive.trim_ascii_start(), ",@function")),
            ),
    )
}

pub(super) fn is_end(end: End, lines: &[&[u8]], at: usize, name: &[u8]) -> bool {
    let text = lines[at].trim_ascii_start();
    let is_numbered = |rest: Option<&[u8]>| {
        rest.and_then(|rest| rest.some_of(is_digit))
            .is_some_and(|(_, rest)| rest.starts_with(b":"))
    };
    match end {
        End::Closing => is_numbered(
            [".Lfunc_end", "$func_end"]
                .iter()
                .find_map(|start| text.after(start)),
        ),
        End::Starting(start) => text.starts_with_str(start),
        End::Exactly(line) => text == line.as_bytes(),
        End::SizedLabel => {
            let mut following = lines[at + 1..]
                .iter()
                .map(|line| line.trim_ascii_start())
                .filter(|line| !line.is_empty());
            text.ends_with(b":")
                && following
                    .next()
                    .is_some_and(|next| next.starts_with(b".size"))
        }
        End::Marker => text
            .some_of(|byte| b"#;@/!*".contains(&byte))
            .is_some_and(|(_, rest)| rest.starts_with(b" -- End function")),
        End::Traceback => is_numbered(text.after("L..").and_then(|rest| rest.after(name))),
        End::PastOpFunction => at > 0 && lines[at - 1].ends_with(b"OpFunctionEnd"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each function as its name and its body.
    fn scanned(triple: &str, output: &str) -> Vec<String> {
        let target = Target::for_triple(triple, &[], &crate::settings::release::LLVM_22).unwrap();
        let lines: Vec<&[u8]> = output.as_bytes().lines().collect();
        let show = |function: Located<'_>| {
            format!(
                "{}={}",
                function.name.as_bstr(),
                bstr::join("|", function.body).as_bstr()
            )
        };
        scan(target, &lines).into_iter().map(show).collect()
    }

    #[test]
    fn the_preamble_and_the_end_are_left_out() {
        let output = "f: # @f\n.Lf$local:\n\t.type .Lf$local,@function\n\t.cfi_startproc\n# %bb.0:\n\tret\n.Lfunc_end0:\n";
        assert_eq!(scanned("riscv64", output), ["f=# %bb.0:|\tret"]);
    }

    #[test]
    fn a_label_of_data_starts_no_function() {
        let output = "table:\n\t.long 1\n_g: ## @g\n## %bb.0:\n\tretq\n\t.cfi_endproc\n";
        assert_eq!(
            scanned("x86_64-apple-macosx", output),
            ["g=## %bb.0:|\tretq"]
        );
    }

    #[test]
    fn a_quoted_label_may_hold_a_colon() {
        assert_eq!(
            split_label(b"\"a:b\": # x"),
            Some((&b"\"a:b\""[..], &b" # x"[..]))
        );
        assert_eq!(split_label(b"\tindented:"), None);
    }
}
