//! The boolean expressions of `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use bstr::ByteSlice;
use recheck_base::pattern;

use super::{HasFeature, MAX_NESTING, SyntaxError};

/// A name in a condition, in which `{{…}}` encloses a regular expression.
#[derive(Clone, Copy, Debug)]
pub struct Feature<'a>(&'a str);

impl Feature<'_> {
    /// The name as written.
    pub fn name(&self) -> &str {
        self.0
    }

    /// Whether it stands for any of the `available` features.
    pub fn is_among<'f>(&self, mut available: impl Iterator<Item = &'f String>) -> bool {
        if !self.0.contains("{{") {
            return available.any(|feature| feature == self.0);
        }
        let pieces = self
            .0
            .split("}}")
            .map(|piece| piece.split_once("{{").unwrap_or((piece, "")));
        let regex: String = pieces
            .map(|(text, regex)| format!("{}(?:{regex})", regex::escape(text)))
            .collect();
        regex::Regex::new(&format!("^{regex}$"))
            .is_ok_and(|regex| available.any(|feature| regex.is_match(feature)))
    }
}

pub(super) fn holds(condition: &[u8], has_feature: HasFeature<'_>) -> Result<bool, SyntaxError> {
    let tokens = pattern!(r"&&|\|\||(?:[-+=.\w]|\{\{.+?\}\})+|\S").find_iter(condition);
    let mut parser = Evaluator {
        tokens: tokens.map(|token| token.as_bytes()).peekable(),
        has_feature,
    };
    let value = parser.any(0).filter(|_| parser.tokens.next().is_none());
    value.ok_or_else(|| SyntaxError::Condition(condition.trim().to_str_lossy().into_owned()))
}

struct Evaluator<'a, I: Iterator> {
    tokens: std::iter::Peekable<I>,
    has_feature: HasFeature<'a>,
}

impl<'t, I: Iterator<Item = &'t [u8]>> Evaluator<'_, I> {
    fn eat(&mut self, token: &str) -> bool {
        self.tokens
            .next_if(|next| *next == token.as_bytes())
            .is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Some(value)
    }

    fn operand(&mut self, depth: usize) -> Option<bool> {
        match self.tokens.next().filter(|_| depth < MAX_NESTING)? {
            b"!" => self.operand(depth + 1).map(|value| !value),
            b"(" => self.any(depth + 1).filter(|_| self.eat(")")),
            b")" | b"&&" | b"||" => None,
            b"true" | b"*" => Some(true),
            name => Some((self.has_feature)(Feature(name.to_str().ok()?))),
        }
    }
}
