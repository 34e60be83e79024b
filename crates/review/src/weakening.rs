//! The ways in which a test comes to catch less, while its functions keep their checks.

use std::fmt;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::{squeezed, to_string};

use recheck_checks::Run;
use recheck_checks::syntax::check_line::Directive;
use recheck_checks::syntax::checks::{Check, may_match};
use recheck_checks::syntax::test::Test;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::change::Numbered;
use crate::multiset::surplus;

/// FileCheck's switches that make it stricter, and those that make it laxer.
const STRICT: [&str; 3] = ["match-full-lines", "strict-whitespace", "enable-var-scope"];
const LAX: [&str; 3] = ["ignore-case", "allow-empty", "allow-deprecated-dag-overlap"];

/// One way in which a test catches less than it did.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "cause", content = "what", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Weakening {
    /// It has this new condition, such as `XFAIL: *`.
    TurnedOff(String),
    /// FileCheck is no longer given this option.
    LostOption(String),
    /// FileCheck is now given this option.
    LaxOption(String),
    /// The checks of this function have no `-LABEL` any more.
    LostLabel(String),
    /// A `-NEXT` of this function has become a plain check.
    Loosened(String),
    /// This hand-written check is gone, and no other took its place.
    LostCheck(String),
}

impl fmt::Display for Weakening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TurnedOff(condition) => write!(f, "turned off by a new `{condition}`"),
            Self::LostOption(option) => write!(f, "FileCheck has lost `{option}`"),
            Self::LaxOption(option) => write!(f, "FileCheck is now given `{option}`"),
            Self::LostLabel(function) => {
                write!(f, "the checks of `{function}` have lost their label")
            }
            Self::Loosened(function) => {
                write!(f, "a -NEXT of `{function}` has become a plain check")
            }
            Self::LostCheck(check) => write!(f, "the hand-written `{check}` is gone"),
        }
    }
}

/// The conditions under which the `new` text does not run or need not pass, and the `old` one did.
pub(crate) fn turned_off(old: &[u8], new: &[u8]) -> Vec<Weakening> {
    let known = conditions(old);
    // `REQUIRES: a || b` turns the test off less often than `REQUIRES: a` did.
    let is_known = |(keyword, terms): &(&[u8], Vec<Vec<u8>>)| {
        let implies =
            |old: &Vec<Vec<u8>>| old == &[b"*"] || old.iter().all(|term| terms.contains(term));
        known
            .iter()
            .any(|(other, old)| other == keyword && implies(old))
    };
    let spell = |(keyword, terms): (&[u8], Vec<Vec<u8>>)| {
        let terms = terms
            .iter()
            .map(|term| to_string(term))
            .join(&format!(" {} ", operators(keyword).1));
        Weakening::TurnedOff(format!("{}: {terms}", to_string(keyword)))
    };
    conditions(new)
        .into_iter()
        .filter(|condition| !is_known(condition))
        .map(spell)
        .collect()
}

/// The operator that means the same as a comma after this keyword, and the other one.
fn operators(keyword: &[u8]) -> (&'static str, &'static str) {
    if keyword == b"REQUIRES" {
        ("&&", "||")
    } else {
        ("||", "&&")
    }
}

/// Each condition that alone can turn the test off, as its keyword and its terms.
fn conditions(text: &[u8]) -> Vec<(&[u8], Vec<Vec<u8>>)> {
    let mut conditions = Vec::new();
    for directive in pattern!(r"(XFAIL|REQUIRES|UNSUPPORTED):([^\r\n]*)").captures_iter(text) {
        let (_, [keyword, list]) = directive.extract();
        let (outer, inner) = operators(keyword);
        for condition in list
            .replace(outer, ",")
            .split_str(",")
            .filter(|it| !it.trim().is_empty())
        {
            conditions.push((
                keyword,
                condition
                    .split_str(inner)
                    .map(|term| term.trim().into())
                    .collect(),
            ));
        }
    }
    conditions
}

/// The `%if` conditions and the `||` that a RUN line has gained, by which it may not run or not fail.
pub(crate) fn of_run_line(tests: &[Test<'_>; 2], runs: [&Run; 2]) -> Vec<Weakening> {
    let [old, new] = [0, 1].map(|side| {
        let parts = runs[side]
            .spans
            .iter()
            .filter_map(|span| tests[side].text.get(span.clone()));
        let found = parts.flat_map(|part| {
            pattern!(r"%if\s[^%]*[^%\s]|\|\|\s*(?:true|:)|true\s*\|\|").find_iter(part)
        });
        found
            .map(|found| to_string(&squeezed(found.as_bytes())))
            .collect_vec()
    });
    let gained = new.into_iter().filter(|condition| !old.contains(condition));
    gained
        .map(Weakening::TurnedOff)
        .chain(of_options(runs[0], runs[1]))
        .collect()
}

fn of_options(old: &Run, new: &Run) -> Vec<Weakening> {
    if old.checker_args == new.checker_args {
        return Vec::new();
    }
    let forbidden = |run: &Run| {
        let values = run.checker_values(&["implicit-check-not"]);
        values
            .map(|value| format!("--implicit-check-not={value}"))
            .collect_vec()
    };
    let only_in = |switches: [&str; 3], has: &Run, lacks: &Run| {
        let switches = switches
            .into_iter()
            .filter(|switch| has.checker_has(switch) && !lacks.checker_has(switch));
        switches.map(|switch| format!("--{switch}")).collect_vec()
    };
    let kept = forbidden(new);
    let lost = forbidden(old)
        .into_iter()
        .filter(|option| !kept.contains(option))
        .chain(only_in(STRICT, old, new));
    lost.map(Weakening::LostOption)
        .chain(only_in(LAX, new, old).into_iter().map(Weakening::LaxOption))
        .collect()
}

/// Whether a line that had to follow another directly may now stand anywhere below it.
pub(crate) fn is_loosened<'a>(old: &[Numbered<'a>], new: &[Numbered<'a>]) -> bool {
    let gaps = |lines: &[Numbered<'a>]| lines.iter().filter(|line| !line.is_adjacent).count();
    let texts = |lines: &[Numbered<'a>], is_adjacent: bool| -> FxHashSet<&'a [u8]> {
        let lines = lines.iter().filter(|line| line.is_adjacent == is_adjacent);
        lines.map(|line| line.text).collect()
    };
    gaps(new) > gaps(old)
        && !(&texts(&new[1..], false) - &texts(old, false)).is_disjoint(&texts(old, true))
}

/// The hand-written checks that are gone, unless as many others have come, as when one is mended.
///
/// Those of the `unchecked` functions are left out, as their loss of all checks is reported already.
pub(crate) fn lost_checks<'a>(
    tests: &[Test<'a>; 2],
    unchecked: &FxHashSet<&[u8]>,
) -> Vec<Weakening> {
    let by_hand = tests.each_ref().map(|test| {
        test.checks
            .all
            .iter()
            .filter(|check| !check.is_generated)
            .collect_vec()
    });
    let is_not = |check: &Check<'_>| check.directive == Directive::Not;
    let key = |check: &Check<'a>| (is_not(check), squeezed(check.pattern()));
    let [mut gone, come] = surplus([&by_hand[0], &by_hand[1]], key);
    let [old, new] = tests;
    gone.retain(|check| {
        old.checks.blocks[check.block]
            .place
            .function
            .is_none_or(|function| !unchecked.contains(&*old.functions[function].name))
    });
    if gone.is_empty() {
        return Vec::new();
    }
    let generated = new.checks.all.iter().filter(|check| check.is_generated);
    let replaced = may_match(&gone, generated.map(|check| check.pattern()));
    gone.retain(|check| is_not(check) || !replaced.contains(&check.index));
    // Only a `-NOT` takes the place of a `-NOT`.
    let count = |checks: &[&Check<'_>], kind: bool| {
        checks.iter().filter(|check| is_not(check) == kind).count()
    };
    let is_fewer = [false, true].map(|kind| count(&gone, kind) > count(&come, kind));
    gone.retain(|check| is_fewer[usize::from(is_not(check))]);
    let quote = |check: &Check<'_>| {
        let line = old.lines[check.index].text;
        Weakening::LostCheck(to_string(&squeezed(
            &line[line.find(check.prefix).unwrap_or(0)..],
        )))
    };
    gone.into_iter().map(quote).collect()
}
