//! Normalises the whitespace of IR and of analyses.

use bstr::ByteSlice;
use recheck_base::scan::{Scan, is_blank, push_squeezed};

/// The lines with single spaces and nothing trailing, each ended by LF.
pub(crate) fn normalize(lines: &[&[u8]]) -> Vec<u8> {
    let starts_with_lone_byte = |text: &[u8]| matches!(text, [_, b' ' | b'\t', ..]);
    let mut body = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let start = body.len();
        let (indent, text) = line.run_of(is_blank);
        // Parity: a line whose first word is one character loses its indentation. As the body's first
        // line it keeps one blank of it or, if it has none, the blanks after that word.
        match (starts_with_lone_byte(text), index, indent) {
            (false, _, _) => body.extend(indent),
            (true, 0, [first, ..]) => body.push(*first),
            (true, _, _) => {}
        }
        if index == 0 && indent.is_empty() && starts_with_lone_byte(text) {
            let (gap, rest) = text[1..].run_of(is_blank);
            body.extend(
                &text[..if starts_with_lone_byte(rest) {
                    1
                } else {
                    1 + gap.len()
                }],
            );
            push_squeezed(&mut body, rest);
        } else {
            push_squeezed(&mut body, text);
        }
        while let Some(column) = body[start..].find_byte(b'\t') {
            body.splice(
                start + column..=start + column,
                std::iter::repeat_n(b' ', 2 - column % 2),
            );
        }
        body.truncate(start + body[start..].trim_ascii_end().len());
        body.push(b'\n');
    }
    body
}
