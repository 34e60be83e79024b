//! Digests of a tool's input that leave out what the tool provably ignores, so that new check lines do
//! not force a new compile. Where the proof fails, the digest is of every byte.

use std::sync::OnceLock;

use bstr::ByteSlice;
use recheck_base::pattern;

use crate::cache::Key;

/// How a tool reads its main input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    /// Every byte may matter.
    Opaque,
    Ir,
    Mir,
    /// Assembly as llvm-mca reads it.
    Timed,
}

impl Syntax {
    pub(super) fn digest(self, text: &[u8]) -> Key {
        let essence = match self {
            Self::Opaque => None,
            Self::Ir => essence_of_ir(text),
            Self::Mir => essence_of_mir(text),
            Self::Timed => essence_of_assembly(text),
        };
        Key::of(&(essence.is_some(), essence.as_deref().unwrap_or(text)))
    }
}

/// The digests of one text, each computed once.
#[derive(Debug, Default)]
pub(super) struct Digests([OnceLock<Key>; 4]);

impl Digests {
    pub(super) fn get(&self, syntax: Syntax, text: &[u8]) -> Key {
        *self.0[syntax as usize].get_or_init(|| syntax.digest(text))
    }
}

/// The trimmed lines of `text` with their indentation, if no lone CR could end a comment early.
fn lines(text: &[u8]) -> Option<impl Iterator<Item = (usize, &[u8])>> {
    let has_lone_cr = memchr::memchr_iter(b'\r', text).any(|at| text.get(at + 1) != Some(&b'\n'));
    (!has_lone_cr && !text.contains(&0) && !text.contains(&b'\x0c')).then(|| {
        text.lines().map(|line| {
            (
                line.iter().take_while(|&&byte| byte == b' ').count(),
                line.trim_ascii(),
            )
        })
    })
}

/// Whether a line of IR or MIR leaves no string or block comment open.
fn is_self_contained(line: &[u8]) -> bool {
    let mut rest = line;
    while let Some(at) = memchr::memchr3(b'"', b';', b'/', rest) {
        let closed = match &rest[at..] {
            [b';', ..] => return true,
            [b'"', string @ ..] => string.split_once_str("\""),
            [b'/', b'*', comment @ ..] => comment.split_once_str("*/"),
            other => other.split_at_checked(1),
        };
        let Some((_, after)) = closed else {
            return false;
        };
        rest = after;
    }
    true
}

fn essence_of_ir(text: &[u8]) -> Option<Vec<u8>> {
    let mut essence = Vec::new();
    for (_, line) in lines(text)?.filter(|(_, line)| !line.is_empty() && !line.starts_with(b";")) {
        is_self_contained(line).then(|| essence.extend_from_slice(line))?;
        essence.push(b'\n');
    }
    Some(essence)
}

/// MIR is YAML, in which `;` comments are text within block scalars, and take part in their indentation.
fn essence_of_mir(text: &[u8]) -> Option<Vec<u8>> {
    #[derive(Clone, Copy)]
    enum YamlState {
        Yaml,
        BlockStart,
        Block { indent: usize },
    }

    let mut essence = Vec::new();
    let mut place = YamlState::Yaml;
    for ((indent, line), raw) in lines(text)?
        .zip(text.lines())
        .filter(|((_, line), _)| !line.is_empty())
    {
        place = match place {
            _ if indent == 0 => YamlState::Yaml,
            YamlState::BlockStart => YamlState::Block { indent },
            YamlState::Block { indent: least } if indent < least => return None,
            same => same,
        };
        let in_block = matches!(place, YamlState::Block { .. });
        if raw[indent] == if in_block { b';' } else { b'#' } {
            continue;
        }
        is_self_contained(line).then(|| essence.extend_from_slice(raw.trim_ascii_end()))?;
        essence.extend([u8::from(in_block), b'\n']);
        if !in_block && line.ends_with(b"|") {
            place = YamlState::BlockStart;
        }
    }
    Some(essence)
}

/// Other comments can be markers of regions or of line numbers, or the text of a string.
fn essence_of_assembly(text: &[u8]) -> Option<Vec<u8>> {
    let is_check = |line: &[u8]| {
        pattern!(r"^# [A-Za-z][\w-]*:").is_match(line) && !line.starts_with(b"# LLVM-MCA")
    };
    let mut essence = Vec::new();
    for (_, line) in lines(text)?.filter(|(_, line)| !line.is_empty() && !is_check(line)) {
        (line.starts_with(b"#") || is_self_contained(line))
            .then(|| essence.extend_from_slice(line))?;
        essence.push(b'\n');
    }
    Some(essence)
}

#[cfg(test)]
mod tests {
    use super::Syntax::{self, *};

    fn is_same(syntax: Syntax, one: &str, other: &str) -> bool {
        syntax.digest(one.as_bytes()) == syntax.digest(other.as_bytes())
    }

    #[test]
    fn check_lines_do_not_count() {
        assert!(is_same(
            Ir,
            "define void @f() {\n\n\tret void\n}",
            "; x\ndefine void @f() {\n; A: \"\n  ret void\n}\n"
        ));
        assert!(is_same(
            Mir,
            "body: |\n  bb.0:\n...\n",
            "# x\nbody: |\n  ; A: b\n  bb.0:\n...\n# A: c\n"
        ));
        assert!(is_same(
            Timed,
            "nop\n",
            "# NOTE: x\nnop\n\n# CHECK: Iterations\n"
        ));
    }

    #[test]
    fn comments_that_a_tool_can_see_count() {
        assert!(!is_same(Ir, "@s = c\"\n; one\n\"", "@s = c\"\n; two\n\""));
        assert!(!is_same(Ir, "/*\n; */ a\n", "/*\n; */ b\n"));
        assert!(!is_same(Ir, "; x\ra\n", "; x\rb\n"));
        assert!(!is_same(
            Mir,
            "body: |\n  bb.0:\n",
            "body: |\n    ; too deep\n  bb.0:\n"
        ));
        assert!(!is_same(
            Mir,
            "body: |\n  bb.0:\n  RET\n",
            "body: |\n  bb.0:\n# ends the block\n  RET\n"
        ));
        assert!(!is_same(
            Mir,
            "body: |\n  bb.0:\n",
            "body: |\n; not YAML\n  bb.0:\n"
        ));
        assert!(!is_same(Timed, "nop\n", "# LLVM-MCA-BEGIN: a\nnop\n"));
    }
}
