//! Names a new prefix after what sets its RUN lines apart, in the manner of the test's other prefixes.

use std::cmp::Reverse;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::Run;
use crate::function::Reading;
use crate::run::option;

/// The usual short names of architectures, by how their triples start. The first that fits counts.
const ARCHITECTURES: &[(&str, &str)] = &[
    ("x86_64", "X64"),
    ("x86-64", "X64"),
    ("i386", "X86"),
    ("i686", "X86"),
    ("riscv32", "RV32"),
    ("riscv64", "RV64"),
    ("loongarch32", "LA32"),
    ("loongarch64", "LA64"),
    ("aarch64_be", "BE"),
    ("armeb", "BE"),
    ("powerpc64le", "LE"),
    ("powerpc64", "PPC64"),
    ("powerpc", "PPC32"),
];

/// Options with a usual short name, and the name for their absence.
const SWITCHES: &[(&str, &str, &str)] = &[("global-isel", "GI", "SD"), ("fast-isel", "FAST", "SDAG")];

/// Options that do not affect what is checked.
const NOISE: &[&str] = &["o", "S", "x", "verify-machineinstrs", "global-isel-abort", "internal-isystem", "e"];

/// Names that say nothing about their runs.
const GENERIC: &[&str] = &["CHECK", "ALL", "COMMON", "ANY", "BOTH", "GCN", "FUNC"];

/// FileCheck or lit would misread a check whose prefix ends so.
const RESERVED_ENDS: &[&str] = &[
    "-NEXT",
    "-NOT",
    "-DAG",
    "-SAME",
    "-EMPTY",
    "-LABEL",
    "RUN",
    "DEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
];

/// Something true of a run, as a part of a name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trait {
    /// Lower ranks make better names.
    rank: u8,
    word: String,
}

/// Adds a name to `names` for each prefix in `lists` that has none, and maps its number to that name's.
pub(super) fn name_new_prefixes(
    readings: &[Reading<'_>],
    lists: &[Vec<usize>],
    names: &mut IndexSet<String>,
    is_taken: impl Fn(&str) -> bool,
) -> FxHashMap<usize, usize> {
    let traits = with_absences(readings.iter().map(|reading| traits(reading.run)).collect());
    let runs_of = |prefix: usize| lists.iter().positions(|list| list.contains(&prefix)).collect_vec();
    let specific = names.iter().filter(|name| !GENERIC.contains(&name.as_str())).collect_vec();
    let has_check_habit =
        2 * specific.iter().filter(|name| name.starts_with("CHECK-")).count() > specific.len();

    let known = names.len();
    let mut renamed = FxHashMap::default();
    let prefixes = lists
        .iter()
        .flatten()
        .copied()
        .unique()
        .sorted_by_key(|&prefix| Reverse(runs_of(prefix).len()))
        .collect_vec();
    for &prefix in prefixes.iter().filter(|&&prefix| prefix >= known) {
        let runs = runs_of(prefix);
        let name_of = |other: usize| {
            if other < known { Some(&names[other]) } else { renamed.get(&other).map(|&it| &names[it]) }
        };
        let is_parent =
            |&&other: &&usize| other != prefix && runs.iter().all(|&run| lists[run].contains(&other));
        let parent = prefixes
            .iter()
            .rev()
            .filter(is_parent)
            .find_map(|&other| Some((name_of(other)?.clone(), runs_of(other))));
        let (parent, siblings) =
            match parent.filter(|(name, _)| !GENERIC.contains(&name.trim_start_matches("CHECK-"))) {
                Some((name, runs)) => (Some(name), runs),
                None => (None, (0..lists.len()).collect()),
            };
        let rivals = siblings.into_iter().filter(|run| !runs.contains(run)).collect_vec();

        // The narrowest old name of each run, to fall back on.
        let own_name = |&run: &usize| {
            prefixes.iter().rev().find(|it| **it < known && lists[run].contains(it)).map(|&it| &names[it])
        };
        let alone = runs
            .iter()
            .map(own_name)
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default()
            .into_iter()
            .unique()
            .collect_vec();
        let joined = (alone.len() == 2).then(|| join_names(alone[0], alone[1]));
        let is_everyone = runs.len() == lists.len();
        let described = describe(&traits, &runs, &rivals).map(|words| match &parent {
            Some(parent) => format!("{parent}-{words}"),
            None if has_check_habit
                || words.len() < 2
                || !words.starts_with(|c: char| c.is_ascii_alphabetic()) =>
            {
                format!("CHECK-{words}")
            }
            None => words,
        });
        let fallback = parent.as_ref().map_or("COMMON".into(), |parent| format!("{parent}-COMMON"));
        let generic = GENERIC[..3].iter().filter(|_| is_everyone).map(|&name| name.to_owned());
        let variants = described
            .iter()
            .filter(|it| !it.starts_with("CHECK"))
            .flat_map(|it| [format!("{it}-COMMON"), format!("CHECK-{it}")]);
        let numbered = (2..).map(|number| {
            format!("{}{number}", described.as_ref().map_or(fallback.clone(), |it| format!("{it}-")))
        });
        let is_free = |name: &String| {
            let is_directive = RESERVED_ENDS.iter().any(|end| name.ends_with(end));
            !is_directive
                && !["COM", "NOTE"].contains(&name.as_str())
                && !names.contains(name)
                && !is_taken(name)
        };
        let mut candidates = generic
            .chain(described.clone())
            .chain(variants)
            .chain(joined)
            .chain([fallback.clone()])
            .chain(numbered);
        let name = candidates.find(is_free).unwrap_or_default();
        renamed.insert(prefix, names.insert_full(name).0);
    }
    renamed
}

/// `RV32I-RV64I` for two names, without repeating a start that they share.
fn join_names(one: &str, other: &str) -> String {
    let shared = one.split('-').zip(other.split('-')).take_while(|(one, other)| one == other).count();
    one.split('-').chain(other.split('-').skip(shared)).join("-")
}

/// A few words that are true of all `runs`, and together of none of the `rivals`.
fn describe(traits: &[Vec<Trait>], runs: &[usize], rivals: &[usize]) -> Option<String> {
    let shared =
        traits[runs[0]].iter().filter(|it| runs.iter().all(|&run| traits[run].contains(it))).collect_vec();
    let (mut rivals, mut words) = (rivals.to_vec(), Vec::new());
    while !rivals.is_empty() {
        let remaining = |it: &Trait| rivals.iter().filter(|&&run| traits[run].contains(it)).count();
        let best = *shared.iter().min_by_key(|it| (remaining(it), it.rank, it.word.len()))?;
        if remaining(best) == rivals.len() || words.len() == 3 {
            return None;
        }
        rivals.retain(|&run| traits[run].contains(best));
        words.push(best);
    }
    (!words.is_empty()).then(|| words.iter().sorted_by_key(|it| it.rank).map(|it| &it.word).join("-"))
}

/// Adds to each run the absence of the features and switches that others have.
fn with_absences(mut traits: Vec<Vec<Trait>>) -> Vec<Vec<Trait>> {
    let all = traits.iter().flatten().unique().cloned().collect_vec();
    for own in &mut traits {
        let has_rank = |rank| own.iter().any(|it: &Trait| it.rank == rank);
        let absent = all.iter().filter(|it| !own.contains(it)).filter_map(|it| {
            match SWITCHES.iter().find(|row| row.1 == it.word) {
                Some(&(.., word)) => Some(Trait { rank: it.rank, word: word.into() }),
                None if matches!(it.rank, 1 | 5 | 7) => {
                    (!has_rank(it.rank)).then(|| Trait { rank: 9, word: "DEFAULT".into() })
                }
                None if it.rank > 2 => Some(Trait {
                    rank: 8,
                    word: it.word.strip_prefix("NO").map_or(format!("NO{}", it.word), String::from),
                }),
                None => None,
            }
        });
        let absent = absent.collect_vec();
        own.extend(absent);
    }
    traits
}

fn traits(run: &Run) -> Vec<Trait> {
    let mut traits = Vec::new();
    let mut add = |rank, text: &str| {
        let word: String =
            text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase()).collect();
        traits.extend((1..=20).contains(&word.len()).then_some(Trait { rank, word }));
    };
    let args = run.stages.iter().flat_map(|stage| &stage.args).map(String::as_str).collect_vec();
    for (index, (name, value)) in
        args.iter().enumerate().filter_map(|(index, arg)| Some((index, option(arg)?)))
    {
        let next = value.or_else(|| args.get(index + 1).copied()).unwrap_or_default();
        let is_off = matches!(value, Some("0" | "false"));
        match name {
            _ if NOISE.contains(&name) => {}
            "mtriple" | "triple" | "march" | "target" => {
                let (arch, system) = next.split_once('-').unwrap_or((next, ""));
                add(
                    0,
                    ARCHITECTURES.iter().find(|(start, _)| next.starts_with(start)).map_or(arch, |row| row.1),
                );
                let parts = system
                    .split('-')
                    .filter(|part| !["unknown", "none", "pc", "apple", "gnu"].contains(part));
                parts
                    .for_each(|part| add(2, part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')));
            }
            "mcpu" | "target-cpu" => {
                add(1, next);
                // An AMD GPU's family is its number less two digits.
                next.strip_prefix("gfx")
                    .into_iter()
                    .for_each(|_| add(1, next.get(..next.len() - 2).unwrap_or_default()));
            }
            "mattr" | "target-feature" => {
                for feature in next.split(',').map(|feature| feature.replace("experimental-", "")) {
                    add(3, &feature.strip_prefix('-').map_or(feature.clone(), |off| format!("NO{off}")));
                }
            }
            "passes" | "p" | "run-pass" | "stop-after" | "stop-before" => {
                next.split([',', '(', ')', '<', '>', ';']).for_each(|pass| add(7, pass))
            }
            _ if let Some(&(_, on, _)) = SWITCHES.iter().find(|row| row.0 == name) => {
                add(4, if is_off { "" } else { on })
            }
            _ if name.len() == 2 && name.starts_with('O') => add(5, name),
            _ if let Some(defined) = name.strip_prefix('D') => add(6, defined),
            _ => {
                let subject = name.rsplit('-').find(|word| word.len() > 2).unwrap_or(name);
                match value.filter(|value| !["1", "true"].contains(value)) {
                    _ if is_off || name.contains("disable") || name.starts_with("no-") => {
                        add(6, &format!("NO{subject}"))
                    }
                    Some(number) if number.parse::<i64>().is_ok() => add(7, &format!("{subject}{number}")),
                    Some(value) => add(7, value),
                    None => add(6, subject),
                }
            }
        }
    }
    traits
}
