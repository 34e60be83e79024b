//! Finds the selected DAG of each function's first block, in the output of `-debug-only=isel`.

use bstr::ByteSlice;

use super::scanner::Located;
use crate::generate::generator::Found;

pub(super) fn scan<'a>(lines: &[&'a [u8]]) -> Vec<Located<'a>> {
    let dump_at = |(start, line): (usize, &&'a [u8])| {
        let name = line
            .split_once_str("Selected selection DAG: %bb.0 '")?
            .1
            .split_once_str(":")?
            .0;
        let len = lines[start..]
            .iter()
            .position(|line| line.starts_with(b"Total amount of phi nodes to update: "))?;
        let mut body = lines[start..][..len].get(1..)?.to_vec();
        body.pop_if(|line| line.is_empty());
        let label = [name, b":"].concat();
        Some(Located {
            name: name.into(),
            label,
            lines: start..start + len,
            body,
            has_final_newline: false,
            found: Found::ByScripts,
        })
    };
    lines.iter().enumerate().filter_map(dump_at).collect()
}
