//! Finds the functions in assembly that the per-target scanner misses or cuts short. It works on any target.
//!
//! A function starts at a label that stands for a function of the test, or for one that a
//! `-- Begin function` comment announces. It never runs into the next.

use bstr::ByteSlice;
use recheck_base::pattern;
use recheck_base::scan::Scan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scanner::{Located, is_end, split_label};
use crate::generate::generator::{Found, Reader};
use crate::settings::options::Opt;
use crate::settings::targets::End;
use crate::syntax::label::{Names, undecorated};
use crate::syntax::text::escape;

const BEGIN: &str = "-- Begin function ";

/// Ends to try in turn, as the better ones are not always printed.
const ENDS: &[&[End]] = &[
    &[
        End::Closing,
        End::Traceback,
        End::PastOpFunction,
        End::Starting(".cc_bottom"),
        End::Starting("end_function"),
    ],
    &[
        End::Marker,
        End::Starting(".cfi_endproc"),
        End::Starting(".seh_endproc"),
        End::Starting("Lfunc_end"),
    ],
    &[
        End::Starting(".section"),
        End::Starting(".subsections_via_symbols"),
        End::Starting(".vbyte"),
    ],
];

struct Head {
    line: usize,
    name: Vec<u8>,
    label: Vec<u8>,
}

/// Adds the missing functions to `located` and, if the rules say so, mends the others.
pub(super) fn complete<'a>(
    reader: &Reader<'_>,
    lines: &[&'a [u8]],
    mut located: Vec<Located<'a>>,
) -> Vec<Located<'a>> {
    let defined = &Names(
        reader
            .test
            .functions
            .iter()
            .map(|span| &*span.name)
            .collect(),
    );
    let mends = || reader.rule(|rules| rules.finds_every_function);
    let known: FxHashSet<&[u8]> = located.iter().map(|function| &function.name[..]).collect();
    let wants_all = reader.options.has(Opt::IncludeGeneratedFuncs);
    let is_complete = !wants_all && defined.0.iter().all(|name| known.contains(name));
    if is_complete && !(located.iter().any(|function| is_cut_short(lines, function)) && mends()) {
        return located;
    }

    let heads = heads(lines, defined, wants_all);
    let mut indices: FxHashMap<Vec<u8>, usize> = located
        .iter()
        .map(|function| function.name.clone())
        .zip(0..)
        .collect();
    for (index, head) in heads.iter().enumerate() {
        let limit = heads.get(index + 1).map_or(lines.len(), |next| next.line);
        let whole = extract(&lines[..limit], head);
        match indices.remove(&head.name).map(|index| &mut located[index]) {
            None => located.push(whole),
            Some(swallowing) if swallowing.lines.end > limit && mends() => *swallowing = whole,
            Some(short)
                if is_cut_short(lines, short) && short.lines.end < whole.lines.end && mends() =>
            {
                short.body.extend(&lines[short.lines.end..whole.lines.end]);
                short.lines.end = whole.lines.end;
            }
            Some(_) => {}
        }
    }
    located.sort_by_key(|function| function.lines.start);
    located
}

fn is_instruction(line: &[u8]) -> bool {
    line.is_indented()
        && line
            .trim_ascii_start()
            .first()
            .is_some_and(|byte| byte.is_ascii_alphabetic() || b"{%".contains(byte))
}

/// Whether instructions follow the function's body, before its end label.
fn is_cut_short(lines: &[&[u8]], function: &Located<'_>) -> bool {
    let is_over = |at: usize| {
        [End::Closing, End::Marker]
            .iter()
            .any(|&end| is_end(end, lines, at, b""))
    };
    let end = (function.lines.end..lines.len())
        .find(|&at| is_over(at))
        .filter(|&at| is_end(End::Closing, lines, at, b""));
    let rest = &lines[function.lines.end..end.unwrap_or(function.lines.end)];
    rest.first()
        .is_some_and(|first| first.trim_ascii_start().starts_with(b"."))
        && rest.iter().any(|line| is_instruction(line))
}

fn heads(lines: &[&[u8]], defined: &Names<'_>, wants_all: bool) -> Vec<Head> {
    let mut heads: Vec<Head> = Vec::new();
    let mut seen: FxHashMap<Vec<u8>, usize> = FxHashMap::default();
    let mut announced: Option<&[u8]> = None;
    let begin = memchr::memmem::Finder::new(BEGIN);
    let is_verbose = lines.iter().any(|line| begin.find(line).is_some());

    for (line, &text) in lines.iter().enumerate() {
        announced = begin
            .find(text)
            .map(|at| &text[at + BEGIN.len()..])
            .or(announced);
        if is_verbose && announced.is_none() {
            continue;
        }
        let Some((symbol, label)) = symbol_and_label(text, announced) else {
            continue;
        };
        let is_wanted = |name: &Vec<u8>| match announced {
            Some(announced) => {
                undecorated(announced).contains(name)
                    && (wants_all || defined.0.contains(&name[..]))
            }
            None => defined.0.contains(&name[..]),
        };
        // AIX renames a symbol that has odd characters.
        let renamed = announced
            .filter(|_| symbol.starts_with(b"._Renamed.."))
            .map(Vec::from);
        let Some(name) = undecorated(symbol)
            .into_iter()
            .chain(renamed)
            .find(is_wanted)
        else {
            continue;
        };
        let plain = [&name[..], b":"].concat();
        let head = Head {
            line,
            label: if label.ends_with(&plain) {
                plain
            } else {
                label
            },
            name,
        };
        match seen.get(&head.name) {
            // On some targets a descriptor or a section comes before the label of the code.
            Some(&index)
                if index + 1 == heads.len()
                    && !lines[heads[index].line..line]
                        .iter()
                        .any(|above| is_instruction(above)) =>
            {
                heads[index] = head;
            }
            Some(_) => {}
            None => {
                seen.insert(head.name.clone(), heads.len());
                heads.push(head);
            }
        }
    }
    heads
}

/// The symbol that a line may start a function for, and a pattern for the line.
fn symbol_and_label<'a>(
    line: &'a [u8],
    announced: Option<&'a [u8]>,
) -> Option<(&'a [u8], Vec<u8>)> {
    if let Some((symbol, _)) = split_label(line) {
        let is_block = symbol.starts_with_any(&[".LBB", "LBB", "# ", "; ", "// ", "@ "]);
        return (!is_block).then(|| (symbol, [&escape(symbol)[..], b":"].concat()));
    }
    if let Some(section) = line.trim_ascii_start().after(".csect ") {
        let symbol = section.split_once_str("[PR]")?.0;
        return Some((
            symbol,
            [b"{{\\.csect \\.}}", symbol.after(".")?, b"[PR]"].concat(),
        ));
    }
    let name = announced.filter(|_| line.contains_str("= OpFunction "))?;
    Some((name, [b"{{Begin function }}", name, b"{{$}}"].concat()))
}

/// The function that starts at `head`, and ends within `lines`.
fn extract<'a>(lines: &[&'a [u8]], head: &Head) -> Located<'a> {
    let top = head.line + 1;
    let is_block = |line: &[u8]| pattern!(r"^\S{1,2} %bb\.\d+:").is_match(line);
    let first = (top..lines.len())
        .find(|&at| is_block(lines[at]) || is_instruction(lines[at]))
        .unwrap_or(top);
    let find_end = |ends: &&[End]| {
        (first..lines.len()).find(|&at| ends.iter().any(|&end| is_end(end, lines, at, &head.name)))
    };
    let end = ENDS.iter().find_map(find_end).unwrap_or(lines.len());

    // What follows the last instruction is tables, or the start of the next function.
    let last = (first..end).rfind(|&at| {
        is_instruction(lines[at]) || is_block(lines[at]) || lines[at].ends_with(b"NO_APP")
    });
    let end = last.map_or(first, |last| last + 1);
    let (name, label) = (head.name.clone(), head.label.clone());
    Located {
        name,
        label,
        lines: head.line..end.max(top),
        body: lines[first..end].to_vec(),
        has_final_newline: false,
        found: Found::OnlyByUs,
    }
}
