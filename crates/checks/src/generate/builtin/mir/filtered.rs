//! The body of a machine function under a filter.

use bstr::ByteSlice;
use recheck_base::pattern;
use rustc_hash::FxHashSet;

use super::registers::{self, DEFINITION};
use crate::Error;
use crate::generate::generator::Reader;
use crate::syntax::text::Text;

/// The body, and the indices of its lines that follow a gap.
pub(super) fn body(reader: &Reader<'_>, lines: &[&[u8]]) -> Result<(Vec<u8>, Vec<usize>), Error> {
    if !reader.release.filters_named_mir {
        // The first label stays, as the layout starts from it.
        let (label, rest) = lines.split_at(lines.len().min(1));
        let kept = [label, &reader.filters.apply(rest.to_vec())?].concat();
        return Ok((registers::name(reader, &kept), Vec::new()));
    }
    let named = registers::name(reader, lines);
    let lines: Vec<&[u8]> = named.lines().collect();
    let mends = reader.rule(|rules| rules.fixes_filtered_mir);
    if !mends && !reader.release.marks_mir_gaps {
        let kept = Text::from_iter(reader.filters.apply(lines)?);
        return Ok((kept.into_bytes(), Vec::new()));
    }

    let (mut kept, mut gaps) = (Vec::new(), Vec::new());
    for (&line, passes) in lines.iter().zip(reader.filters.judge(&lines)?) {
        let is_after_gap = gaps.last() == Some(&kept.len());
        let is_uncheckable = mends && is_after_gap && line.trim_ascii().is_empty();
        if passes && !is_uncheckable || pattern!(r"^ *bb\.\d.*:$").is_match(line) {
            kept.push(line);
        } else if !is_after_gap {
            gaps.push(kept.len());
        }
    }
    let body = Text::from_iter(kept).into_bytes();
    Ok((if mends { with_definitions(&body) } else { body }, gaps))
}

/// Lets each variable whose definition is gone be defined by its first use.
fn with_definitions(body: &[u8]) -> Vec<u8> {
    let mut defined = FxHashSet::default();
    let variable = pattern!(r"(\[\[\w+)(?:\]\]|:%\[0-9\]\+\]\])");
    let define = |found: &regex::bytes::Captures<'_>| {
        if defined.insert(found[1].to_vec()) {
            [&found[1], DEFINITION.as_bytes()].concat()
        } else {
            found[0].to_vec()
        }
    };
    variable.replace_all(body, define).into_owned()
}
