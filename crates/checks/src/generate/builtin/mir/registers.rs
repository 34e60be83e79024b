//! Turns virtual registers into variables named after the opcodes that define them.

use recheck_base::scan::{Scan, is_digit, is_word};
use rustc_hash::FxHashMap;

use crate::generate::generator::Reader;

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "afn", "arcp", "contract", "disjoint", "exact", "frame-destroy", "frame-setup", "inbounds", "ninf", "nnan",
    "nneg", "noconvergent", "nofpexcept", "nomerge", "nsw", "nsz", "nusw", "nuw", "reassoc", "samesign",
    "unpredictable",
];

const SHORT_STEMS: &[(&str, &str)] = &[
    ("CONSTANT", "C"),
    ("FCONSTANT", "C"),
    ("IMPLICIT_DEF", "DEF"),
    ("MERGE_VALUES", "MV"),
    ("UNMERGE_VALUES", "UV"),
    ("EXTRACT_VECTOR_ELT", "EVEC"),
    ("INSERT_VECTOR_ELT", "IVEC"),
    ("SHUFFLE_VECTOR", "SHUF"),
    ("INTRINSIC", "INT"),
    ("INTRINSIC_W_SIDE_EFFECTS", "INT"),
    ("GLOBAL_VALUE", "GV"),
];

/// What follows a variable's name where it is defined.
pub(super) const DEFINITION: &str = ":%[0-9]+]]";

/// The lines with their variables, each ended by LF.
pub(super) fn name(reader: &Reader<'_>, lines: &[&[u8]]) -> Vec<u8> {
    let mut names: FxHashMap<usize, Vec<u8>> = FxHashMap::default();
    let mut counts: FxHashMap<Vec<u8>, usize> = FxHashMap::default();
    let mut body = Vec::new();
    for line in lines.iter().map(|line| reader.literal(line)) {
        let (mut definitions, opcode) =
            definitions(&line, reader.release.mir_flags).unwrap_or_default();
        let mut rest = &line[..];
        while let Some(at) = memchr::memchr(b'%', rest) {
            let (digits, after) = rest[at + 1..].run_of(is_digit);
            let variable = digits
                .leading_number()
                .filter(|_| !after.first().is_some_and(|&byte| is_word(byte)))
                .and_then(|number| {
                    let Some(remaining) = definitions.checked_sub(1) else {
                        return Some((names.get(&number)?, "]]"));
                    };
                    definitions = remaining;
                    Some((
                        &*names
                            .entry(number)
                            .or_insert_with(|| next_name(opcode, &mut counts)),
                        DEFINITION,
                    ))
                });
            match variable {
                Some((name, end)) => [&rest[..at], b"[[", name, end.as_bytes()]
                    .iter()
                    .for_each(|part| body.extend(*part)),
                None => body.extend(&rest[..rest.len() - after.len()]),
            }
            rest = after;
        }
        body.extend(rest);
        body.push(b'\n');
    }
    body
}

/// How many registers the line defines, and its opcode.
/// Parity: if one of them has a flag other than `dead` or `undef`, none on the line gets a variable.
fn definitions<'l>(line: &'l [u8], more_flags: &[&str]) -> Option<(usize, &'l [u8])> {
    let is_lower = |byte: u8| byte.is_ascii_lowercase() || is_digit(byte);
    let mut rest = line.trim_ascii_start();
    let mut count = 0;
    loop {
        while let Some(after) = rest.after("dead ").or_else(|| rest.after("undef ")) {
            rest = after;
        }
        rest = rest.after("%")?.some_of(is_digit)?.1;
        for mark in [".", ":"] {
            rest = rest.after(mark).map_or(Some(rest), |name| {
                Some(name.some_of(|byte| is_lower(byte) || byte == b'_')?.1)
            })?;
        }
        if let Some(of_type) = rest.after("(") {
            rest = of_type
                .some_of(|byte| is_lower(byte) || b" <>".contains(&byte))?
                .1
                .after(")")?;
        }
        count += 1;
        match rest.after(", ") {
            Some(next) => rest = next,
            None => break,
        }
    }
    rest = rest.after(" = ")?;
    while let Some(after) = FLAGS
        .iter()
        .chain(more_flags)
        .find_map(|flag| rest.after(flag)?.after(" "))
    {
        rest = after;
    }
    let opcode = rest.run_of(is_word).0;
    matches!(opcode, [b'A'..=b'Z' | b't', _, ..]).then_some((count, opcode))
}

fn next_name(opcode: &[u8], counts: &mut FxHashMap<Vec<u8>, usize>) -> Vec<u8> {
    let mut stem = opcode.after("G_").unwrap_or(opcode);
    // Parity: the name of a `_PSEUDO` opcode is its first seven characters.
    if opcode.ends_with(b"_PSEUDO") {
        stem = &stem[..stem.len().min(7)];
    }
    let mut name = SHORT_STEMS
        .iter()
        .find(|(long, _)| long.as_bytes() == stem)
        .map_or(stem, |row| row.1.as_bytes())
        .to_vec();
    if name.last().is_some_and(u8::is_ascii_digit) {
        name.push(b'_');
    }
    let count = counts.entry(name.clone()).or_default();
    if *count > 0 {
        name.extend(count.to_string().bytes());
    }
    *count += 1;
    name
}
