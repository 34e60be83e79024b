//! Names TBAA tags after the types that they stand for, as from version 6.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_digit};
use rustc_hash::FxHashMap;

/// For a node such as `!5`, the start of its variable's name, such as `INT_`.
pub(super) type TypeNames = FxHashMap<Vec<u8>, Vec<u8>>;

/// Parity: if any tag's type has no name as its first operand, no tag is named.
pub(super) fn type_names(ir: &[u8]) -> TypeNames {
    let nodes = std::cell::LazyCell::new(|| -> FxHashMap<&[u8], &[u8]> {
        ir.lines()
            .filter(|line| line.starts_with(b"!"))
            .filter_map(|line| line.strip_suffix(b"}")?.split_once_str(" = !{"))
            .collect()
    });
    let operand =
        |node: &[u8], index| Some(nodes.get(node)?.split_str(",").nth(index)?.trim_ascii());
    let named = |at: usize| {
        let tag = &ir[at + "!tbaa ".len()..];
        let tag = &tag[..=tag[1..].run_of(is_digit).0.len()];
        let name = operand(operand(tag, 1)?, 0)?.strip_circumfix(b"!\"", b"\"")?;
        Some((tag.to_vec(), word_for(name)))
    };
    ir.find_iter("!tbaa !")
        .map(named)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

fn word_for(type_name: &[u8]) -> Vec<u8> {
    let plain = |name| {
        if <[u8]>::starts_with(name, b"omnipotent") {
            &b"char"[..]
        } else {
            name
        }
    };
    let word = match type_name.split_once_str(" ") {
        Some(([b'p', ..], pointee)) => [plain(pointee), b"ptr"].concat(),
        _ if type_name.starts_with(b"any") => b"anyptr".into(),
        _ => plain(type_name).into(),
    };
    super::variables::variable_name(word.into_iter().chain(*b"_"))
}
