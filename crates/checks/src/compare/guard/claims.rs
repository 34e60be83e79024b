//! What each hand-written check does that a draft's generated checks do not.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::checks::{Check, Origin};
use super::cover::{Claim, Cover};
use super::dump::Lines;
use super::trace::Trace;
use crate::syntax::check_line::Directive;
use crate::syntax::scan::{Scan, pattern};

/// One run, as the old text and a draft see it.
pub(super) struct Hearing<'c, 'a> {
    pub(super) run: usize,
    pub(super) output: Vec<&'c [u8]>,
    pub(super) old: &'c Trace,
    pub(super) new: &'c Cover<'a>,
    /// The functions that the draft lists under a label. There are none if it checks lines or a report.
    pub(super) listed: &'c FxHashSet<&'a [u8]>,
    pub(super) is_conversion: bool,
    pub(super) has_filter_gaps: bool,
}

impl<'a> Hearing<'_, 'a> {
    /// The claims of the run's old `checks`, in order.
    pub(super) fn claims(&self, checks: &[Check<'a>]) -> Vec<Claim<'a>> {
        let mut claims = Vec::new();
        for chain in checks.chunk_by(|_, next| next.parsed.directive.follows_on()) {
            let head = &chain[0];
            let is_on_data = head.origin != Origin::Generator
                && head.parsed.directive != Directive::Not
                && !self.matched(head).is_empty();
            let has_failed = |check: &&Check<'_>| !self.old.reach.contains_key(&check.index);
            let mut failed = chain.iter().filter(has_failed).peekable();
            // The label of a deleted function may still match its declaration.
            let is_deleted = head.origin == Origin::Either
                && failed.peek().is_some()
                && !failed.any(Check::is_about_data);
            if is_deleted {
                continue;
            }
            for check in chain.iter().filter(|it| it.origin != Origin::Generator) {
                if !has_failed(&check) {
                    claims.extend(self.matched(check));
                } else if is_on_data {
                    claims.push(self.claim(
                        &Check {
                            origin: Origin::Person,
                            ..*check
                        },
                        None,
                    ));
                } else if !self.may_go_unmatched(check) {
                    claims.push(self.claim(check, None));
                }
            }
        }
        claims
    }

    fn claim(&self, check: &Check<'a>, lines: Option<Lines>) -> Claim<'a> {
        Claim {
            check: *check,
            run: self.run,
            lines,
        }
    }

    /// The claims of a check for what it matched or guarded.
    fn matched(&self, check: &Check<'a>) -> Vec<Claim<'a>> {
        let is_not = check.parsed.directive == Directive::Not;
        let mut claims = Vec::new();
        for lines in self.old.reach.get(&check.index).into_iter().flatten() {
            for stretch in self.uncovered(lines) {
                let matters = if is_not {
                    self.needs_guarding(check, lines, &stretch)
                } else {
                    !self.only_names_function(check, &stretch)
                        && !self.only_spaces_listing(&stretch)
                };
                claims.extend(matters.then(|| self.claim(check, Some(stretch))));
            }
        }
        // Checks on single lines leave room for more lines between and after them.
        if is_not && claims.is_empty() && self.listed.is_empty() {
            claims.push(self.claim(check, None));
        }
        claims
    }

    fn may_go_unmatched(&self, check: &Check<'_>) -> bool {
        let is_listed = |function: &[u8]| self.listed.contains(function);
        match check.origin {
            Origin::Generator | Origin::Either => true,
            Origin::Imitator => false,
            Origin::Person if check.labels.is_some_and(is_listed) => true,
            Origin::Person => {
                let is_replaced = self.listed.is_empty() || check.function.is_some_and(is_listed);
                self.is_conversion && is_replaced && !check.is_about_data()
            }
        }
    }

    /// The stretches of `lines` that no generated check matches.
    fn uncovered(&self, lines: &Lines) -> Vec<Lines> {
        let mut stretches: Vec<Lines> = Vec::new();
        for line in lines
            .clone()
            .filter(|line| !self.new.covered.contains(line))
        {
            match stretches.last_mut() {
                Some(last) if last.end() + 1 == line => *last = *last.start()..=line,
                _ => stretches.push(line..=line),
            }
        }
        stretches
    }

    fn all(&self, lines: &Lines, holds: fn(&[u8]) -> bool) -> bool {
        lines.clone().all(|line| {
            self.output
                .get(line)
                .is_none_or(|text| holds(text.trim_ascii()))
        })
    }

    /// `CHECK: f` first meets the name in `.globl f` or in the IR above MIR, and means the function that now has a label.
    fn only_names_function(&self, check: &Check<'_>, matched: &Lines) -> bool {
        let pattern = check.parsed.pattern();
        let names = [pattern, pattern.trim_start_with(|c| matches!(c, '@' | '_'))];
        let introduces = |line: &[u8]| is_scaffolding(line) || line.starts_with(b"define ");
        names.iter().any(|name| self.listed.contains(name)) && self.all(matched, introduces)
    }

    /// A listing skips the empty line above each basic block.
    fn only_spaces_listing(&self, matched: &Lines) -> bool {
        self.all(matched, <[u8]>::is_empty) && self.new.covered.contains(&(matched.end() + 1))
    }

    /// Whether a `-NOT` that searched `range` says more about `stretch` than the listings around it do.
    fn needs_guarding(&self, check: &Check<'_>, range: &Lines, stretch: &Lines) -> bool {
        if self.all(stretch, <[u8]>::is_empty) {
            return false;
        }
        let has_content = !self.all(stretch, is_scaffolding);
        if may_forbid_scaffolding(check) {
            return true;
        } else if self.new.is_preamble(stretch) {
            return has_content && self.has_filter_gaps;
        }
        // Beside generated checks, a `-NOT` is there for what they leave out.
        let mut inner = *range.start() + 1..*range.end();
        let is_on_listing =
            self.is_conversion && inner.any(|line| self.new.covered.contains(&line));
        has_content || !is_on_listing
    }
}

/// Whether a line only frames a function: a comment, a bracket, or a directive that emits no data.
fn is_scaffolding(line: &[u8]) -> bool {
    let frames = pattern!(r"^(?:$|[.;#}]|//|@ |---|\S+func_end\d+:)");
    let emits_data =
        pattern!(r"^\.(?:[248]?byte|short|half|long|[hxd]?word|quad|zero|asci[iz]|string)\s");
    frames.is_match(line)
        && !emits_data.is_match(line)
        && !line.starts_with_any(&["#dbg_", "; Function Attrs:"])
}

/// Whether a `-NOT` may be about what surrounds the instructions. The output cannot tell, as it lacks that.
fn may_forbid_scaffolding(check: &Check<'_>) -> bool {
    const WORDS: &[&str] = &[
        "align",
        "amdhsa",
        "bss",
        "cfi",
        "comm",
        "const",
        "cpi",
        "data",
        "debug",
        "except",
        "frame",
        "func",
        "globl",
        "gpr",
        "hidden",
        "jti",
        "jump",
        "local",
        "note",
        "personality",
        "scratch",
        "section",
        "seh",
        "size",
        "slot",
        "stack",
        "text",
        "type",
        "unwind",
        "weak",
    ];
    let pattern = check.parsed.pattern().to_ascii_lowercase();
    check.is_about_data()
        || pattern.starts_with_any(&["@", "."])
        || WORDS.iter().any(|word| pattern.contains_str(word))
}
