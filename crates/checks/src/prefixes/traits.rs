//! What can be said of a RUN line in one word, such as `RV32`, `ZBB` or `GI`.

use itertools::Itertools;

use crate::Run;
use crate::syntax::command::option;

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
const SWITCHES: &[(&str, &str, &str)] =
    &[("global-isel", "GI", "SD"), ("fast-isel", "FAST", "SDAG")];

/// Options that do not affect what is checked.
const NOISE: &[&str] = &[
    "o",
    "S",
    "x",
    "verify-machineinstrs",
    "global-isel-abort",
    "internal-isystem",
    "e",
];

/// Starts that many features share.
const FAMILIES: &[&str] = &["sse", "avx", "avx512", "sve", "sme", "mve", "vfp"];

/// Earlier kinds make better names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Architecture,
    Processor,
    System,
    Feature,
    Family,
    Selector,
    Level,
    Switch,
    Setting,
    /// The lack of a feature or a switch that another run has.
    Absence,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Trait {
    pub(super) kind: Kind,
    pub(super) word: String,
}

/// The traits of each run.
pub(super) fn of_runs<'r>(runs: impl Iterator<Item = &'r Run>) -> Vec<Vec<Trait>> {
    let mut traits = runs.map(of_run).collect_vec();
    let all = traits.iter().flatten().unique().cloned().collect_vec();
    for own in &mut traits {
        let absence = |other: &Trait| {
            let (kind, word) = match other.kind {
                Kind::Selector => (
                    Kind::Selector,
                    SWITCHES.iter().find(|row| row.1 == other.word)?.2.into(),
                ),
                Kind::Feature | Kind::Family | Kind::Switch if !other.word.starts_with("NO") => {
                    (Kind::Absence, format!("NO{}", other.word))
                }
                kind if own.iter().all(|it| it.kind != kind) => (Kind::Absence, "DEFAULT".into()),
                _ => return None,
            };
            own.iter()
                .all(|it| it.word != other.word)
                .then_some(Trait { kind, word })
        };
        let absent = all.iter().filter_map(absence).collect_vec();
        own.extend(absent);
    }
    traits
}

fn of_run(run: &Run) -> Vec<Trait> {
    let mut traits = Vec::new();
    let mut add = |kind, text: &str| {
        let word: String = text
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .map(|c| c.to_ascii_uppercase())
            .collect();
        traits.extend(
            (1..=20)
                .contains(&word.len())
                .then_some(Trait { kind, word }),
        );
    };
    let args = run
        .stages
        .iter()
        .flat_map(|stage| &stage.args)
        .map(String::as_str)
        .collect_vec();
    for (index, (name, value)) in args
        .iter()
        .enumerate()
        .filter_map(|(index, arg)| Some((index, option(arg)?)))
    {
        let next = value
            .or_else(|| args.get(index + 1).copied())
            .unwrap_or_default();
        let is_off = matches!(value, Some("0" | "false"));
        match name {
            _ if NOISE.contains(&name) => {}
            "mtriple" | "triple" | "march" | "target" => {
                let (arch, system) = next.split_once('-').unwrap_or((next, ""));
                add(
                    Kind::Architecture,
                    ARCHITECTURES
                        .iter()
                        .find(|(start, _)| next.starts_with(start))
                        .map_or(arch, |row| row.1),
                );
                let parts = system
                    .split('-')
                    .filter(|part| !["unknown", "none", "pc", "apple", "gnu"].contains(part));
                parts.for_each(|part| {
                    add(
                        Kind::System,
                        part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
                    )
                });
            }
            "mcpu" | "target-cpu" => {
                add(Kind::Processor, next);
                // An AMD GPU's family is its number less two digits.
                next.strip_prefix("gfx").into_iter().for_each(|_| {
                    add(
                        Kind::Processor,
                        next.get(..next.len() - 2).unwrap_or_default(),
                    )
                });
            }
            "mattr" | "target-feature" => {
                for feature in next
                    .split(',')
                    .map(|feature| feature.replace("experimental-", ""))
                {
                    // `avx512f` is also `avx512` and `avx`.
                    let on = feature.trim_start_matches('+');
                    let families = FAMILIES
                        .iter()
                        .filter(|family| on.starts_with(**family) && on != **family);
                    families.for_each(|family| add(Kind::Family, family));
                    add(
                        Kind::Feature,
                        &feature
                            .strip_prefix('-')
                            .map_or(feature.clone(), |off| format!("NO{off}")),
                    );
                }
            }
            "passes" | "p" | "run-pass" | "stop-after" | "stop-before" => next
                .split([',', '(', ')', '<', '>', ';'])
                .for_each(|pass| add(Kind::Setting, pass)),
            _ if let Some(&(_, on, _)) = SWITCHES.iter().find(|row| row.0 == name) => {
                add(Kind::Selector, if is_off { "" } else { on })
            }
            _ if name.len() == 2 && name.starts_with('O') => add(Kind::Level, name),
            _ if let Some(defined) = name.strip_prefix('D') => add(Kind::Switch, defined),
            _ => {
                let subject = name.rsplit('-').find(|word| word.len() > 2).unwrap_or(name);
                match value.filter(|value| !["1", "true"].contains(value)) {
                    _ if is_off || name.contains("disable") || name.starts_with("no-") => {
                        add(Kind::Switch, &format!("NO{subject}"))
                    }
                    Some(number) if number.parse::<i64>().is_ok() => {
                        add(Kind::Setting, &format!("{subject}{number}"))
                    }
                    Some(value) => add(Kind::Setting, value),
                    None => add(Kind::Switch, subject),
                }
            }
        }
    }
    traits
}
