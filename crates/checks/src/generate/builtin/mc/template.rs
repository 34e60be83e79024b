//! Templates at the top of an assembler test, from which all its instructions are generated.

use bstr::ByteSlice;
use indexmap::IndexMap;
use recheck_base::scan::Scan;

use crate::Error;
use crate::syntax::source::Line;

const ROOT: &[u8] = b"INSTS";
const MAX_STEPS: usize = 2_000_000;
const MAX_LINE_BYTES: usize = 4096;

fn without_remark<'a>(line: &Line<'a>) -> &'a [u8] {
    line.text.run_of(|byte| byte != b'#').0.trim_ascii_end()
}

fn is_start(line: &Line<'_>) -> bool {
    line.text.starts_with(b"//  I") && without_remark(line) == b"//  INSTS="
}

/// The opening comments of a test, if they hold a template.
pub(super) fn preamble<'l, 'a>(lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
    let len = lines
        .iter()
        .take_while(|line| line.text.is_empty() || line.text.starts_with(b"//"))
        .count();
    let len = lines[..len]
        .iter()
        .rposition(|line| !line.text.is_empty())?
        + 1;
    lines[..len].iter().any(is_start).then(|| &lines[..len])
}

/// Every instruction that the template stands for.
pub(super) fn expand(preamble: &[Line<'_>]) -> Result<Vec<Vec<u8>>, Error> {
    let lines = preamble
        .iter()
        .skip_while(|line| !is_start(line))
        .take_while(|line| line.text.starts_with(b"//"));
    let mut definitions: IndexMap<&[u8], Vec<&[u8]>> = IndexMap::new();
    let (mut open, mut first_line) = (None, None);
    for line in lines {
        let problem = |message| {
            Err(Error::Template {
                line: line.number,
                message,
            })
        };
        first_line.get_or_insert(line.number);
        let (indent, text) = without_remark(line)[2..].run_of(|byte| byte == b' ');
        match (indent.len(), text, open) {
            (_, [], _) => open = None,
            (2, [name @ .., b'='], _) if definitions.contains_key(name) => {
                return problem("the template defines this name twice");
            }
            (2, [name @ .., b'='], _) if !name.is_empty() => {
                open = Some(definitions.insert_full(name, Vec::new()).0)
            }
            (6, value, Some(index)) => definitions[index].push(value),
            _ => {
                return problem(
                    "a template line must be `NAME=` after 2 spaces, or a value after 6",
                );
            }
        }
    }

    let (mut pending, mut instructions) = (vec![ROOT.to_vec()], Vec::new());
    for _ in 0..MAX_STEPS {
        let Some(text) = pending.pop() else {
            return Ok(instructions);
        };
        match definitions.iter().find(|(name, _)| text.contains_str(name)) {
            _ if text.len() > MAX_LINE_BYTES => break,
            Some((name, values)) => pending.extend(
                values
                    .iter()
                    .rev()
                    .map(|value| text.replacen(name, value, 1)),
            ),
            None => instructions.push(text),
        }
    }
    let message = "the template refers to itself, or takes more than 2,000,000 steps to expand";
    Err(Error::Template {
        line: first_line.unwrap_or(1),
        message,
    })
}
