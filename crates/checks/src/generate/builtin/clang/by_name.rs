//! A fast path that finds function definitions by scanning the C or C++ source, to avoid an AST dump.
//!
//! It returns `None`, and the caller dumps the AST, unless both would put the checks in the same places:
//! each emitted function is defined once, at file scope, and no function that is not emitted matters.

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::scan::{Scan, is_digit, is_word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Definition;
use crate::generate::generator::{Job, Reading};
use crate::syntax::layout::Globals;
use crate::syntax::source::Line;

pub(super) fn definitions(job: &Job<'_>, readings: &[Reading<'_>]) -> Option<Vec<Definition>> {
    // Checks of global variables go above the first function in the AST, which may not be emitted.
    // A later `UTC_ARGS` line may turn those checks on.
    if job.options.globals() == Globals::All || !job.regions.is_empty() {
        return None;
    }
    let lines: Vec<&Line<'_>> = job
        .lines
        .iter()
        .filter(|line| !job.managed.owns(line.text))
        .collect();
    let definition_lines = definition_lines(&lines)?;
    let locate = |symbol: &Vec<u8>| {
        let name = source_name(symbol)?;
        let line = (*definition_lines.get(name)?)?;
        Some(Definition {
            line,
            name: name.into(),
            symbol: symbol.clone(),
            has_body: true,
            ..Definition::default()
        })
    };
    let emitted = readings.iter().flat_map(|reading| &reading.units);
    let definitions: Vec<Definition> = emitted
        .map(|function| locate(&function.name))
        .collect::<Option<_>>()?;

    // The script removes an empty `//` line above every function in the AST, emitted or not. So give up if
    // there is one above code that was not located, which could be such a function.
    let located: FxHashSet<usize> = definitions
        .iter()
        .map(|definition| definition.line)
        .collect();
    let is_code = |line: &Line<'_>| {
        !line.text.is_empty() && !line.text.trim_ascii_start().starts_with_any(&["//", "#"])
    };
    let mut pairs = lines
        .iter()
        .tuple_windows()
        .filter(|(above, line)| above.text.trim_ascii() == b"//" && is_code(line));
    pairs
        .all(|(_, line)| located.contains(&line.number))
        .then_some(definitions)
}

/// The source name of a symbol: `foo` for both `foo` and `_Z3fooi`. `None` for templates and nested names.
fn source_name(symbol: &[u8]) -> Option<&[u8]> {
    let Some(mangled) = symbol.after("_Z") else {
        return Some(symbol);
    };
    let (len, rest) = mangled.some_of(is_digit)?;
    let (name, parameters) = rest.split_at_checked(len.leading_number()?)?;
    (!parameters.starts_with(b"I")).then_some(name)
}

/// Maps each `name(` at file scope to its line number, or to `None` unless it occurs once, in a definition.
/// Returns `None` for source that this scan cannot follow, such as `#line` or a multi-line `/* */` comment.
fn definition_lines<'a>(lines: &[&Line<'a>]) -> Option<FxHashMap<&'a [u8], Option<usize>>> {
    let mut definition_lines = FxHashMap::default();
    // The identifiers of the declaration being read.
    let mut pending: Vec<(&[u8], Option<usize>)> = Vec::new();
    let (mut depth, mut is_in_directive) = (0_usize, false);
    for line in lines {
        let mut rest = line.text.trim_ascii_start();
        let is_directive = is_in_directive || rest.starts_with(b"#");
        is_in_directive = is_directive && rest.ends_with(b"\\");
        if is_directive
            && (rest.starts_with(b"#line")
                || rest
                    .after("# ")
                    .is_some_and(|rest| rest.some_of(is_digit).is_some()))
        {
            return None;
        }
        let mut is_first_on_line = true;
        while !is_directive && !rest.is_empty() && !rest.starts_with(b"//") {
            let (token, after) = rest.some_of(is_word).unwrap_or_else(|| rest.split_at(1));
            rest = after;
            match token {
                b"/" if after.starts_with(b"*") => rest = after.split_once_str("*/")?.1,
                b"\"" | b"'" => {
                    rest = after
                        .split_once_str(token)
                        .filter(|(text, _)| !text.ends_with(b"\\"))?
                        .1
                }
                b"{" | b";" | b"=" if depth == 0 => {
                    for (name, line) in pending.drain(..) {
                        definition_lines
                            .entry(name)
                            .and_modify(|line| *line = None)
                            .or_insert(line.filter(|_| token == b"{"));
                    }
                    depth += usize::from(token == b"{");
                    is_first_on_line = false;
                }
                b"{" | b"(" => depth += 1,
                b"}" | b")" => {
                    depth = depth.checked_sub(1)?;
                    is_first_on_line &= token == b")";
                }
                _ if depth == 0
                    && is_word(token[0])
                    && after.trim_ascii_start().starts_with(b"(") =>
                {
                    pending.push((token, is_first_on_line.then_some(line.number)));
                }
                _ => {}
            }
        }
    }
    (depth == 0).then_some(definition_lines)
}
