//! The substitutions that yield text: `DEFINE`, those of lit's configuration, and `%if`.

use std::borrow::Cow;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use recheck_base::scan::splice;

use super::pattern::{Matcher, Use, Value};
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
    ("%shlibext", std::env::consts::DLL_SUFFIX),
    ("%pluginext", std::env::consts::DLL_SUFFIX),
    ("%exeext", ""),
    ("%{pathsep}", ":"),
    ("%{fs-sep}", "/"),
    ("%{fs-src-root}", "/"),
    ("%{fs-tmp-root}", "/"),
];

/// Patterns and their replacements, applied in order and ahead of the built-in ones.
#[derive(Clone, Debug, Default, Hash)]
pub struct Substitutions {
    rules: Vec<Arc<(Matcher, Value)>>,
    /// How many more times they are applied to their own result.
    recursion_limit: Option<u32>,
}

/// Collects plain names, with their values.
impl<N: Into<BString>, V: Into<BString>> FromIterator<(N, V)> for Substitutions {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let rule =
            |(name, value): (N, V)| Arc::new((Matcher::Text(name.into()), Value::plain(value)));
        Self {
            rules: pairs.into_iter().map(rule).collect(),
            recursion_limit: None,
        }
    }
}

impl Substitutions {
    /// The substitutions of a lit configuration, whose patterns are Python's regular expressions.
    pub(crate) fn of_lit(rules: &[(String, String, bool)], recursion_limit: Option<u32>) -> Self {
        let rule = |&(ref pattern, ref text, has_groups): &(String, String, bool)| {
            let text = text.as_str().into();
            Arc::new((Matcher::of_python(pattern), Value { text, has_groups }))
        };
        Self {
            rules: rules.iter().map(rule).collect(),
            recursion_limit,
        }
    }

    /// These substitutions, and then `others`.
    #[must_use]
    pub fn before(&self, others: &Self) -> Self {
        Self {
            rules: [&self.rules[..], &others.rules].concat(),
            recursion_limit: self.recursion_limit.or(others.recursion_limit),
        }
    }

    /// A new name goes first, so that its value may use earlier ones. A known name keeps its place.
    pub(super) fn define(&mut self, name: &[u8], value: &[u8]) {
        let rule = Arc::new((Matcher::Text(name.into()), Value::plain(value)));
        match self.rules.iter_mut().find(|known| known.0.is(name)) {
            Some(known) => *known = rule,
            None => self.rules.insert(0, rule),
        }
    }

    pub(super) fn apply(&self, command: &[u8], decide: Decide<'_>) -> Result<Vec<u8>, SyntaxError> {
        let mut text = self.apply_once(command, decide)?;
        let Some(limit) = self.recursion_limit else {
            return Ok(text);
        };
        for _ in 0..=limit {
            let again = self.apply_once(&text, decide)?;
            if again == text {
                return Ok(text);
            }
            text = again;
        }
        Err(SyntaxError::Endless)
    }

    fn apply_once(&self, command: &[u8], decide: Decide<'_>) -> Result<Vec<u8>, SyntaxError> {
        let mut text = Vec::new();
        choose_branches(&hide_percents(command), decide, 0, &mut text)?;
        for rule in &self.rules {
            let (pattern, value) = &**rule;
            text = replace(&text, pattern.find_all(&text, value)?)?.unwrap_or(text);
        }
        for (name, value) in BUILT_IN {
            let uses = text
                .find_iter(name)
                .map(|start| (start..start + name.len(), value.as_bytes().into()));
            text = replace(&text, uses.collect())?.unwrap_or(text);
        }
        if text.len() > MAX_COMMAND_BYTES {
            return Err(SyntaxError::TooLarge);
        }
        Ok(text.replace("\0", "%%"))
    }
}

/// NUL hides `%%` from the patterns; no command can hold one.
fn hide_percents(text: &[u8]) -> Cow<'_, [u8]> {
    if text.contains_str("%%") {
        text.replace("%%", "\0").into()
    } else {
        text.into()
    }
}

/// `text` with each of the `uses` replaced, if there are any.
fn replace(text: &[u8], uses: Vec<Use<'_>>) -> Result<Option<Vec<u8>>, SyntaxError> {
    let added: usize = uses.iter().map(|(_, value)| value.len()).sum();
    if text.len() + added > MAX_COMMAND_BYTES {
        return Err(SyntaxError::TooLarge);
    }
    let edits = uses
        .iter()
        .map(|(range, value)| (range.clone(), hide_percents(value)));
    Ok((!uses.is_empty()).then(|| splice(text, edits)))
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
