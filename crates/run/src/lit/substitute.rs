//! The substitutions that yield text: `DEFINE`, those of lit's configuration, and `%if`.

use bstr::{BString, ByteSlice};

use super::{MAX_COMMAND_BYTES, MAX_NESTING, SyntaxError};

/// Tells whether the condition of a `%if` holds.
pub(super) type Decide<'a> = &'a dyn Fn(&[u8]) -> Result<bool, SyntaxError>;

/// What the lit configurations of LLVM and Clang define, as far as generated tests use it.
const BUILT_IN: &[(&str, &str)] = &[
    (
        "%clang_cc1",
        "clang -cc1 -internal-isystem %{clang-headers} -nostdsysteminc",
    ),
    ("%clangxx", "clang --driver-mode=g++"),
    ("%clang_cl ", "clang --driver-mode=cl "),
    ("%clang ", "clang "),
    ("%llc_dwarf", "llc"),
    ("%python", "python3"),
    ("%extract-encodings", "sed -n 's/.*encoding://p'"),
    ("%{pathsep}", ":"),
    ("%{fs-sep}", "/"),
    ("%{fs-src-root}", "/"),
];

/// Names and their replacements, applied in order and ahead of the built-in ones.
#[derive(Clone, Debug, Default, Hash)]
pub struct Substitutions(Vec<(BString, BString)>);

impl<N: Into<BString>, V: Into<BString>> FromIterator<(N, V)> for Substitutions {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }
}

impl Substitutions {
    /// A new name goes first, so that its value may use earlier ones. A known name keeps its place.
    pub(super) fn define(&mut self, name: &[u8], value: &[u8]) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value.into(),
            None => self.0.insert(0, (name.into(), value.into())),
        }
    }

    pub(super) fn apply(&self, command: &[u8], decide: Decide<'_>) -> Result<Vec<u8>, SyntaxError> {
        // NUL hides `%%` from the replacements; no command can hold one.
        let hidden = command.replace("%%", "\0");
        let mut text = Vec::new();
        choose_branches(&hidden, decide, 0, &mut text)?;

        let ours = self
            .0
            .iter()
            .map(|(name, value)| (name.as_slice(), value.as_slice()));
        for (name, value) in ours.chain(
            BUILT_IN
                .iter()
                .map(|(name, value)| (name.as_bytes(), value.as_bytes())),
        ) {
            let uses = text.find_iter(name).count();
            if text.len() + uses * value.len() > MAX_COMMAND_BYTES {
                return Err(SyntaxError::TooLarge);
            }
            if uses > 0 {
                text = text.replace(name, value);
            }
        }
        Ok(text.replace("\0", "%%"))
    }
}

/// Copies `text` to `out`, each `%if` replaced by its branch. Within a branch, stops after the closing `%}`.
fn choose_branches<'t>(
    mut text: &'t [u8],
    decide: Decide<'_>,
    depth: usize,
    out: &mut Vec<u8>,
) -> Result<&'t [u8], SyntaxError> {
    if depth > MAX_NESTING {
        return Err(SyntaxError::TooLarge);
    }
    let branch = |text, is_taken, out: &mut Vec<u8>| {
        let discarded = &mut Vec::new();
        choose_branches(
            text,
            decide,
            depth + 1,
            if is_taken { out } else { discarded },
        )
    };
    while let Some((&byte, rest)) = text.split_first() {
        if let Some(rest) = text.strip_prefix(b"%}").filter(|_| depth > 0) {
            return Ok(rest);
        } else if let Some(rest) = text.strip_prefix(b"%if ") {
            let (condition, body) = rest
                .split_once_str("%{")
                .ok_or(SyntaxError::Missing("the `%{` of a `%if`"))?;
            let holds = decide(condition)?;
            text = branch(body, holds, out)?;
            if let Some(rest) = text.trim_ascii_start().strip_prefix(b"%else") {
                let body = rest.trim_ascii_start().strip_prefix(b"%{");
                text = branch(
                    body.ok_or(SyntaxError::Missing("the `%{` of a `%else`"))?,
                    !holds,
                    out,
                )?;
            }
        } else {
            out.push(byte);
            text = rest;
        }
    }
    if depth == 0 {
        Ok(text)
    } else {
        Err(SyntaxError::Unclosed("a branch of `%if`"))
    }
}
