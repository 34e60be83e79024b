//! What each hand-written check does that a draft's generated checks do not.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{Author, Check, Demand};
use super::dump::Lines;
use super::trace::Trace;
use crate::syntax::check_line::Directive;
use crate::syntax::scan::{Scan, pattern};

/// Why an old check must stay.
#[derive(Clone)]
pub(super) struct Claim<'a> {
    pub(super) check: Check<'a>,
    /// The place of the run among those traced.
    pub(super) run: usize,
    /// The output that only this check sees to. A check that does not match has none.
    pub(super) lines: Option<Lines>,
}

/// What the checks of a new text do with the output of one run.
pub(super) struct Cover<'a> {
    /// The lines that each generated check matches, with the index of its own, in order.
    pub(super) matches: Vec<(usize, Lines)>,
    covered: FxHashSet<usize>,
    /// The first line of each body that is listed below a label.
    bodies: FxHashSet<usize>,
    /// What the checks with each demand reach. One that fails reaches nothing.
    by_demand: FxHashMap<Demand<'a>, Vec<Lines>>,
}

impl<'a> Cover<'a> {
    pub(super) fn new(checks: &[Check<'a>], trace: &Trace) -> Self {
        let mut is_below_label = false;
        let (matches, covered, bodies, by_demand) = Default::default();
        let mut cover = Self {
            matches,
            covered,
            bodies,
            by_demand,
        };
        for check in checks {
            let reach = trace.reach.get(&check.index).map_or(&[][..], Vec::as_slice);
            cover
                .by_demand
                .entry(check.demand())
                .or_default()
                .extend_from_slice(reach);
            if let (Author::Generator, Some(lines)) = (check.author, reach.first()) {
                cover.matches.push((check.index, lines.clone()));
                cover.covered.extend(lines.clone());
                let is_label = check.parsed.directive == Directive::Label
                    || is_below_label && check.parsed.directive == Directive::Same;
                if is_below_label && !is_label && !check.is_among_globals {
                    cover.bodies.insert(*lines.start());
                }
                is_below_label = is_label;
            }
        }
        cover
    }

    /// Whether the text has the claim's check, and that does what it did.
    pub(super) fn meets(&self, claim: &Claim<'a>) -> bool {
        let Some(reach) = self.by_demand.get(&claim.check.demand()) else {
            return false;
        };
        let is_reached = |line: usize| reach.iter().any(|lines| lines.contains(&line));
        match (&claim.lines, claim.check.author) {
            (Some(lines), _) => lines.clone().all(is_reached),
            (None, Author::Imitator) => !reach.is_empty(),
            // Whether it passes is for the test's RUN lines to show.
            (None, _) => true,
        }
    }

    /// Whether `lines` lie between a label and its body, as MIR's properties do.
    fn is_preamble(&self, lines: &Lines) -> bool {
        self.bodies.contains(&(lines.end() + 1))
    }
}

/// One run, as the old text and a draft see it.
pub(super) struct Comparison<'c, 'a> {
    pub(super) run: usize,
    pub(super) output: Vec<&'c [u8]>,
    pub(super) old: &'c Trace,
    pub(super) new: &'c Cover<'a>,
    /// The functions that the draft lists.
    pub(super) listed: &'c FxHashSet<&'a [u8]>,
    pub(super) is_conversion: bool,
    pub(super) has_filter_gaps: bool,
}

impl<'a> Comparison<'_, 'a> {
    pub(super) fn claims(&self, check: &Check<'a>) -> Vec<Claim<'a>> {
        let claim = |lines| Claim {
            check: *check,
            run: self.run,
            lines,
        };
        let Some(reach) = self.old.reach.get(&check.index) else {
            return Vec::from_iter((!self.may_go_unmatched(check)).then(|| claim(None)));
        };
        let mut claims = Vec::new();
        for lines in reach {
            for stretch in self.uncovered(lines) {
                let matters = match check.parsed.directive {
                    Directive::Not => self.needs_guarding(check, lines, &stretch),
                    _ => !self.only_names_function(check, &stretch),
                };
                claims.extend(matters.then(|| claim(Some(stretch))));
            }
        }
        claims
    }

    fn may_go_unmatched(&self, check: &Check<'_>) -> bool {
        let is_listed = |function: &[u8]| self.listed.contains(function);
        match check.author {
            Author::Generator | Author::Either => true,
            Author::Imitator => false,
            Author::Person if check.labels.is_some_and(is_listed) => true,
            Author::Person => {
                let is_replaced = self.listed.is_empty() || check.function.is_none_or(is_listed);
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

    /// `CHECK: f` first meets the name in `.globl f`, and means the function that now has a label.
    fn only_names_function(&self, check: &Check<'_>, matched: &Lines) -> bool {
        let pattern = check.parsed.pattern();
        let names = [pattern, pattern.trim_start_with(|c| matches!(c, '@' | '_'))];
        names.iter().any(|name| self.listed.contains(name)) && self.all(matched, is_scaffolding)
    }

    /// Whether a `-NOT` that searched `range` says more about `stretch` than the listings around it do.
    fn needs_guarding(&self, check: &Check<'_>, range: &Lines, stretch: &Lines) -> bool {
        if self.all(stretch, <[u8]>::is_empty) {
            return false;
        }
        let has_content = !self.all(stretch, is_scaffolding);
        if self.new.is_preamble(stretch) {
            return has_content && (self.has_filter_gaps || check.is_about_data());
        }
        let mut inner = *range.start() + 1..*range.end();
        // Beside generated checks, a `-NOT` is there for what they leave out.
        let is_on_listing =
            self.is_conversion && inner.any(|line| self.new.covered.contains(&line));
        has_content || check.is_about_data() || !is_on_listing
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
