//! Makes sure that no RUN line loses its checks for a function, and names the functions that have none.

use std::cell::LazyCell;

use indexmap::IndexSet;
use itertools::Itertools;
use recheck_base::scan::to_string;

use crate::generate::draft::Fate;
use crate::syntax::label::Names;
use crate::syntax::test::Test;
use crate::{Draft, Loss, NoBlock, Unchecked, Warning};

/// The first loss from `old` to `new`, which is a text for `draft`, and warnings of what is unchecked.
pub(super) fn compare(
    old: &Test<'_>,
    draft: &Draft,
    new: &Test<'_>,
) -> (Option<Loss>, Vec<Warning>) {
    let names = draft.names();
    let (lost, unchecked) = unchecked(old, draft, new, &names);
    let describe = |&(run, name, fate): &Unlisted<'_>| describe(old, draft, run, name, fate);
    let first_of = |run: Option<usize>| {
        unchecked
            .iter()
            .find(|unlisted| run.is_none_or(|run| unlisted.0 == run))
            .map(describe)
    };
    let has_checks = |test: &Test<'_>, run: usize| test.checks_of(run).next().is_some();
    let emptied = (0..old.runs.len()).find(|&run| has_checks(old, run) && !has_checks(new, run));
    let loss = if let Some(function) = lost.first() {
        Some(Loss::Function(describe(function)))
    } else if let Some(run) = emptied {
        Some(first_of(Some(run)).map_or(Loss::Run(old.runs[run].line), Loss::Function))
    } else if let Some(filters) = &draft.emptying_filters
        && (old.is_conversion() || old.checks.all.iter().any(|check| !check.is_heading()))
    {
        Some(Loss::Filter(filters.clone()))
    } else {
        (old.is_conversion() && !draft.has_blocks)
            .then(|| first_of(None).map_or(Loss::NothingToCheck, Loss::Function))
    };

    let functions = lost
        .iter()
        .chain(&unchecked)
        .unique_by(|(_, name, _)| *name)
        .map(describe);
    let idle = new.idle_runs().into_iter().map(|run| Warning::Idle {
        line: old.runs[run].line,
    });
    (
        loss,
        functions.map(Warning::Unchecked).chain(idle).collect(),
    )
}

/// The index of a run, and a function of its output that got no block.
type Unlisted<'n> = (usize, &'n [u8], Fate);

/// The functions without checks in `new`: those that had some in `old`, and the others.
fn unchecked<'n>(
    old: &Test<'_>,
    draft: &'n Draft,
    new: &Test<'_>,
    names: &Names<'n>,
) -> (Vec<Unlisted<'n>>, Vec<Unlisted<'n>>) {
    let (mut lost, mut others) = (Vec::new(), Vec::new());
    for run in 0..old.runs.len() {
        let [before, after] = [old, new].map(|test| LazyCell::new(|| checked(test, run, names)));
        // A run that the draft was not made from is taken to emit whatever it had checks for.
        let emitted: Vec<_> = if draft.runs().contains(&run) {
            let functions = draft.functions_of(run).iter();
            functions
                .map(|function| (&function.unit.name[..], function.fate))
                .collect()
        } else {
            before.iter().map(|&name| (name, Fate::Disputed)).collect()
        };
        for (name, fate) in emitted {
            match fate {
                Fate::Listed => {}
                _ if after.contains(name) => {}
                _ if before.contains(name) => lost.push((run, name, fate)),
                Fate::LeftOut => {}
                _ => others.push((run, name, fate)),
            }
        }
    }
    (lost, others)
}

/// The functions for which `test` has checks in `run`.
fn checked<'n>(test: &Test<'_>, run: usize, names: &Names<'n>) -> IndexSet<&'n [u8]> {
    test.subjects(run, names)
        .filter_map(|(_, function)| function)
        .dedup()
        .collect()
}

fn describe(old: &Test<'_>, draft: &Draft, run: usize, name: &[u8], fate: Fate) -> Unchecked {
    let shares =
        |prefix: &String, other: usize| other != run && old.prefixes[other].contains(prefix);
    let is_listed = |other: usize| {
        draft
            .functions_of(other)
            .iter()
            .any(|function| function.unit.name == name && function.fate == Fate::Listed)
    };
    let own = &old.prefixes[run];
    let is_shared = own
        .iter()
        .all(|prefix| draft.runs().any(|other| shares(prefix, other)));
    let reason = match fate {
        Fate::Disputed if is_shared => {
            let others = draft.runs().filter(|&other| {
                own.iter().any(|prefix| shares(prefix, other)) && !is_listed(other)
            });
            NoBlock::Disagreement(others.map(|other| old.runs[other].line).collect())
        }
        Fate::Unplaced
            if draft.can_append_blocks && old.functions.iter().all(|span| *span.name != *name) =>
        {
            NoBlock::MadeUp
        }
        _ => NoBlock::NoPlace,
    };
    Unchecked {
        function: to_string(name),
        line: old.runs[run].line,
        reason,
    }
}
