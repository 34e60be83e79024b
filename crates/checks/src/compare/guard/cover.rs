//! What the checks of a new text cover of one run's output, and whether they meet the claims of old ones.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{Check, Demand, Origin};
use super::dump::Lines;
use super::trace::Trace;
use crate::syntax::check_line::Directive;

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
    pub(super) covered: FxHashSet<usize>,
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
            let reach = trace.reach.get(&check.index).map_or_default(Vec::as_slice);
            cover
                .by_demand
                .entry(check.demand())
                .or_default()
                .extend_from_slice(reach);
            if let (Origin::Generator, Some(lines)) = (check.origin, reach.first()) {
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
        match (&claim.lines, claim.check.origin) {
            (Some(lines), _) => lines.clone().all(is_reached),
            (None, Origin::Imitator) => !reach.is_empty(),
            // Whether it passes is for the test's RUN lines to show.
            (None, _) => true,
        }
    }

    /// Whether `lines` lie between a label and its body, as MIR's properties do.
    pub(super) fn is_preamble(&self, lines: &Lines) -> bool {
        self.bodies.contains(&(lines.end() + 1))
    }
}
