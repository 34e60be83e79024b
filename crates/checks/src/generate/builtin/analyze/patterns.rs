//! Turns the text of an analysis into patterns: escapes, and variables for addresses.

use std::borrow::Cow;

use recheck_base::pattern;
use recheck_base::scan::{Scan, to_string};
use regex::bytes::Captures;

use crate::generate::shared::numbering::Numbering;
use crate::settings::rules::Rules;
use crate::syntax::text::escape_run;

#[derive(Default)]
pub(super) struct Patterns {
    addresses: Numbering,
    plan_values: Numbering,
}

impl Patterns {
    pub(super) fn forget_definitions(&mut self) {
        self.addresses.forget_definitions();
        self.plan_values.forget_definitions();
    }

    /// `scope` are the prefixes whose variables the text may use. The last is its own.
    pub(super) fn of<'t>(
        &mut self,
        text: &'t [u8],
        scope: &[&str],
        rules: &Rules,
    ) -> Cow<'t, [u8]> {
        let release = rules.release;
        let candidates = pattern!(r"\{\{+|\}\}+|\[\[+|0x[0-9a-f]+|vp<%[0-9]+>");
        candidates.replace_all(text, |found: &Captures<'_>| {
            let (token, range) = (&found[0], found.get_match().range());
            let (before, after) = (&text[..range.start], &text[range.end..]);
            let is_terminated = after
                .first()
                .is_none_or(|byte| byte.is_ascii_whitespace() || b",()]}:".contains(byte));
            let is_named_address = if release.names_only_groups {
                before.ends_with(b"group") && is_terminated
            } else {
                after.starts_with_any(&[":", "):"])
            };
            match token {
                [b'{', ..] => escape_run(token),
                [b'}', ..] if !release.escapes_output => escape_run(token),
                [b'[', ..] if rules.escapes_patterns => escape_run(token),
                [b'0', ..] if is_named_address => {
                    let (number, is_new) = self.addresses.mention(token, scope);
                    let definition = if is_new { ":0x[0-9a-f]+" } else { "" };
                    format!("[[GRP{number}{definition}]]").into()
                }
                [b'v', b'p', b'<', b'%', digits @ .., b'>']
                    if release.knows_vplans && is_terminated =>
                {
                    let (_, is_new) = self.plan_values.mention(digits, scope);
                    let definition = if is_new { ":%[0-9]+" } else { "" };
                    format!("vp<[[VP{}{definition}]]>", to_string(digits)).into()
                }
                _ => token.to_vec(),
            }
        })
    }
}
