//! Which new RUN line each old one has become.

use itertools::Itertools;
use recheck_base::shell::option;
use recheck_checks::Run;
use recheck_checks::syntax::test::Test;

use crate::multiset::surplus;

/// The indices of an old run and of the new one. A run that has gone or is new stands alone.
pub(crate) type RunPair = [Option<usize>; 2];

/// The new runs in their order, and then those that have gone. The closest are paired first.
pub(crate) fn pair_runs(old: &Test<'_>, new: &Test<'_>) -> Vec<RunPair> {
    let is_untouched = |at: usize| {
        old.prefixes.get(at) == new.prefixes.get(at) && old.runs[at].stages == new.runs[at].stages
    };
    let mut pairs: Vec<RunPair> = (0..new.runs.len())
        .map(|to| [is_untouched(to).then_some(to), Some(to)])
        .collect();
    let mut is_paired = (0..old.runs.len()).map(is_untouched).collect_vec();

    let mut candidates = Vec::new();
    for from in is_paired.iter().positions(|is_paired| !is_paired) {
        for to in pairs.iter().positions(|[from, _]| from.is_none()) {
            candidates
                .extend(distance((old, from), (new, to)).map(|distance| (distance, from, to)));
        }
    }
    for (_, from, to) in candidates.into_iter().sorted() {
        if !is_paired[from] && pairs[to][0].is_none() {
            (is_paired[from], pairs[to][0]) = (true, Some(from));
        }
    }
    pairs.extend(
        is_paired
            .iter()
            .positions(|is_paired| !is_paired)
            .map(|from| [Some(from), None]),
    );
    pairs
}

/// How unlike two runs are, if one may be the other: whether their commands differ, whether their prefixes
/// do, and by how many arguments.
fn distance(
    (old, from): (&Test<'_>, usize),
    (new, to): (&Test<'_>, usize),
) -> Option<(bool, bool, usize)> {
    let runs = [&old.runs[from], &new.runs[to]];
    let (before, after) = (&old.prefixes[from], &new.prefixes[to]);
    let is_same_command = is_same_command(runs[0], runs[1]);
    // The last prefix of a list is usually the most specific.
    let has_last_of =
        |list: &[String], other: &[String]| other.last().is_some_and(|last| list.contains(last));
    let is_related = is_same_command
        || has_last_of(before, after)
        || has_last_of(after, before)
        || before.iter().any(|prefix| after.contains(prefix))
            && machine(runs[0]) == machine(runs[1])
        || old.runs.len() == 1 && new.runs.len() == 1;
    is_related.then(|| {
        let [old_args, new_args] = runs.map(words);
        let others = surplus([&old_args, &new_args], |arg| arg);
        (
            !is_same_command,
            before != after,
            others[0].len() + others[1].len(),
        )
    })
}

/// Whether two runs differ at most in the order and the spelling of their options.
pub(crate) fn is_same_command(one: &Run, other: &Run) -> bool {
    one.stages == other.stages || words(one) == words(other)
}

/// The programs, options and values of a run, sorted. `--mattr +m` and `-mattr=+m` give the same.
fn words(run: &Run) -> Vec<&str> {
    let args = run
        .stages
        .iter()
        .flat_map(|stage| stage.args.iter().chain([&stage.program]));
    let parts = args.flat_map(|arg| {
        option(arg).map_or([Some(&**arg), None], |(name, value)| [Some(name), value])
    });
    parts.flatten().sorted_unstable().collect()
}

fn machine(run: &Run) -> [Option<&str>; 3] {
    [run.triple(), run.value(&["mcpu"]), run.value(&["passes"])]
}
