//! Names a new prefix after what sets its RUN lines apart: by analogy with the test's other prefixes, and
//! else by the habits of the target.

mod analogy;
mod descriptors;
mod habits;
mod words;

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_base::pattern;
use rustc_hash::FxHashSet;

use super::lists::Lists;
use super::runs::Runs;
use crate::Run;
use crate::syntax::test::Test;
use descriptors::Descriptors;
use words::{Manner, Vocabulary, cover};

const MAX_LEN: usize = 24;

/// Names for a prefix of all runs.
const UNIVERSAL: [&str; 3] = ["CHECK", "ALL", "COMMON"];
/// Further names that say nothing about their runs.
const VAGUE: [&str; 4] = ["ANY", "BOTH", "GCN", "FUNC"];

/// After a hyphen, FileCheck takes these for directives.
const DIRECTIVES: [&str; 7] = ["NEXT", "NOT", "DAG", "SAME", "EMPTY", "LABEL", "COUNT"];
/// lit would take a check whose prefix ends so for a line of its own.
const LIT_KEYWORDS: [&str; 6] = [
    "RUN",
    "DEFINE",
    "REQUIRES",
    "UNSUPPORTED",
    "XFAIL",
    "RETRIES",
];

/// The names that a new prefix cannot have: those of other prefixes, and those under which some text of
/// the test would become a check.
#[derive(Clone, Default)]
pub(super) struct Taken(FxHashSet<String>);

impl Taken {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub(super) fn extend(&mut self, names: &[String]) {
        self.0.extend(names.iter().cloned());
    }

    pub(super) fn new(test: &Test<'_>) -> Self {
        let mut taken: FxHashSet<String> = test.prefixes.iter().flatten().cloned().collect();
        taken.extend(["COM", "NOTE"].map(String::from));
        for found in pattern!(r"([A-Za-z][\w-]*)(?:\{LITERAL\})?:").captures_iter(test.text) {
            let word = found[1].to_str_lossy();
            let stems = DIRECTIVES
                .iter()
                .filter_map(|directive| word.rsplit_once(&format!("-{directive}")));
            let stem = stems.map(|(stem, _)| stem).next();
            for name in stem.into_iter().chain([&*word]) {
                if !taken.contains(name) {
                    taken.insert(name.into());
                }
            }
        }
        Self(taken)
    }
}

pub(super) struct Namer<'a> {
    vocabulary: Vocabulary,
    /// The names of the old prefixes, by number.
    old: &'a [&'a str],
}

impl<'a> Namer<'a> {
    /// `triple` is the one that the test names.
    pub(super) fn new<'r>(
        runs: impl Iterator<Item = &'r Run>,
        triple: Option<&str>,
        old: &'a [&'a str],
    ) -> Self {
        let descriptors = runs.map(|run| Descriptors::new(run, triple)).collect();
        Self {
            vocabulary: Vocabulary::new(descriptors, old),
            old,
        }
    }

    /// The `runs` that `name` misdescribes, as `RV32` does a run for riscv64.
    pub(super) fn misnamed(&self, name: &str, runs: Runs) -> Runs {
        analogy::misnamed(&self.vocabulary, name, runs)
    }

    /// The name of each prefix, by number.
    pub(super) fn name_all(&self, lists: &Lists, taken: &mut Taken) -> Vec<String> {
        let mut names = self
            .old
            .iter()
            .map(|&old_name| old_name.to_owned())
            .collect_vec();
        names.resize(lists.next_number(), String::new());

        // Wider prefixes get the first pick.
        let prefixes = lists
            .prefixes()
            .sorted_by_key(|(_, runs)| runs.widest_first());
        let (old, new): (Vec<_>, Vec<_>) =
            prefixes.partition(|(prefix, _)| *prefix < self.old.len());
        let models = old
            .into_iter()
            .map(|(prefix, runs)| (self.old[prefix], runs));
        let models = models.filter(|(name, _)| !is_vague(name)).collect_vec();
        for (prefix, runs) in new {
            let name = self
                .proposals(runs, &models)
                .find(|name| is_well_formed(name) && !taken.0.contains(name));
            names[prefix] = name.unwrap_or_default();
            taken.0.insert(names[prefix].clone());
        }
        names
    }

    /// Names for a prefix of `runs`, best first and without end. `models` are the old ones, widest first.
    fn proposals(&self, runs: Runs, models: &[(&str, Runs)]) -> impl Iterator<Item = String> {
        let mut names = Vec::new();
        if runs == self.vocabulary.everyone() {
            names.extend(UNIVERSAL.map(String::from));
        }
        let analogies = (models.iter())
            .filter_map(|&model| analogy::transfer(&self.vocabulary, model, runs))
            .sorted_by_key(|(differences, _)| *differences);
        names.extend(analogies.map(|(_, name)| name));

        let says_check = self.says_check(runs);
        let styled = move |words: String| {
            let is_plain = words.len() > 1
                && words.starts_with(|char: char| char.is_ascii_alphabetic())
                && (!says_check || "CHECK-".len() + words.len() > MAX_LEN);
            if is_plain || words.starts_with("CHECK") {
                words
            } else {
                format!("CHECK-{words}")
            }
        };
        let descriptions = self.descriptions(runs, models).into_iter();
        names.extend(descriptions.filter(|words| !words.is_empty()).map(styled));
        let numbered = (1..).map(move |number| styled(format!("GROUP{number}")));
        names.into_iter().chain(numbered)
    }

    fn says_check(&self, runs: Runs) -> bool {
        let own = self.old.iter().filter(|name| !UNIVERSAL.contains(name));
        let (with, without): (Vec<&str>, Vec<&str>) =
            own.partition(|own_name| own_name.starts_with("CHECK-"));
        if with.len() == without.len() {
            self.vocabulary.habits(runs).says_check
        } else {
            with.len() > without.len()
        }
    }

    /// True things to say of `runs`, best first.
    fn descriptions(&self, runs: Runs, models: &[(&str, Runs)]) -> Vec<String> {
        let rivals = self.vocabulary.everyone() - runs;
        let mut names = self.by_descriptors(runs, Manner::Usual);
        names.extend(self.by_descriptors(runs, Manner::Terse));
        names.extend(cover(runs, rivals, models).as_deref().and_then(either));
        names.extend(self.below_parent(runs, models));

        // The rest are true of some rivals too.
        let stem = self
            .vocabulary
            .describe(runs, rivals, Manner::Usual)
            .spelled();
        match (runs.len(), stem.is_empty()) {
            (1, true) => names.push("DEFAULT".into()),
            (2.., false) => names.extend([stem.clone(), joined(&stem, "COMMON")]),
            _ => {}
        }
        names.extend((1..10).map(|number| joined(&stem, &format!("GROUP{number}"))));
        names
    }

    fn by_descriptors(&self, runs: Runs, manner: Manner) -> Vec<String> {
        let vocabulary = &self.vocabulary;
        let description = vocabulary.describe(runs, vocabulary.everyone() - runs, manner);
        let (stem, rivals) = (description.spelled(), description.rivals);
        if rivals.is_empty() {
            return vec![stem];
        }
        let extended = |words: String| joined(&stem, &words);
        let lacking = vocabulary
            .absences(runs, rivals)
            .map(|words| extended(words.join("-")));
        // A run that others only add to goes by what it has: `X64`, beside `X64-AVX2`.
        let names = if runs.len() > 1 {
            let alternatives = vocabulary.alternatives(runs, rivals);
            [alternatives.map(|words| extended(words.join("-"))), lacking]
        } else if stem.is_empty() {
            [vocabulary.gist(runs).map(String::from), lacking]
        } else if vocabulary.habits(runs).says_absence {
            [lacking, Some(stem)]
        } else {
            [Some(stem), lacking]
        };
        names.into_iter().flatten().collect()
    }

    /// The name of the narrowest prefix that all `runs` list, and what sets them apart within it.
    fn below_parent(&self, runs: Runs, models: &[(&str, Runs)]) -> Vec<String> {
        let is_parent = |&&(name, theirs): &&(&str, Runs)| {
            runs != theirs && runs.is_within(theirs - self.misnamed(name, theirs))
        };
        let Some(&(parent, theirs)) = models.iter().rfind(is_parent) else {
            return Vec::new();
        };
        let within = self.vocabulary.describe(runs, theirs - runs, Manner::Terse);
        let has = within.rivals.is_empty().then(|| within.spelled());
        let lacks = self
            .vocabulary
            .absences(runs, theirs - runs)
            .map(|words| words.join("-"));
        has.into_iter()
            .chain(lacks)
            .map(|words| joined(parent, &words))
            .collect()
    }
}

/// Whether a new name tells its prefix from others by a mere number.
pub(super) fn is_numbered(name: &str) -> bool {
    name.trim_end_matches(|char: char| char.is_ascii_digit())
        .ends_with("GROUP")
}

pub(super) fn is_vague(name: &str) -> bool {
    let name = name.trim_start_matches("CHECK-");
    UNIVERSAL.contains(&name) || VAGUE.contains(&name)
}

fn is_well_formed(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    name.len() <= MAX_LEN
        && name.starts_with(|char: char| char.is_ascii_alphabetic())
        && upper.split(['-', '_']).all_unique()
        // `RV64I-I` says `I` twice.
        && upper.split('-').tuple_windows().all(|(word, next)| !word.ends_with(next))
        && !name.split('-').skip(1).any(|part| DIRECTIVES.contains(&part))
        && !LIT_KEYWORDS.iter().any(|keyword| name.ends_with(keyword))
}

fn joined(stem: &str, more: &str) -> String {
    [stem, more]
        .iter()
        .filter(|part| !part.is_empty())
        .join("-")
}

/// A name for the runs of several prefixes: `X64-SLM-JAG` for `X64-SLM` and `X64-JAG`, or `SLM-OR-JAG`.
fn either(names: &[&str]) -> Option<String> {
    let parts = names
        .iter()
        .map(|name| name.rsplit_once('-').unwrap_or(("", name)));
    let (stems, ends): (Vec<_>, Vec<_>) = parts.unzip();
    match (stems.into_iter().all_equal_value(), names) {
        (Ok(stem), _) if !stem.is_empty() => Some(joined(stem, &ends.join("-"))),
        (_, [one, other]) => Some(format!("{one}-OR-{}", other.trim_start_matches("CHECK-"))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names a new prefix for each of `new`, in a test that has these commands with these prefixes.
    fn named(runs: &[(&str, &str)], new: &[&[usize]]) -> Vec<String> {
        let mut old = indexmap::IndexSet::new();
        let mut lists = Vec::new();
        for (_, prefixes) in runs {
            let names = prefixes.split_terminator(',');
            lists.push(names.map(|name| old.insert_full(name).0).collect());
        }
        let mut lists = Lists::new(lists);
        for runs in new {
            lists.append(runs.iter().copied().collect());
        }
        let run = |(args, _): &(&str, _)| {
            Run::new(1, &format!("llc {args}").split(' ').collect_vec(), &[])
        };
        let (runs, old) = (
            runs.iter().map(run).collect_vec(),
            old.into_iter().collect_vec(),
        );
        let mut taken = Taken(old.iter().map(|&old_name| old_name.into()).collect());
        let mut names = Namer::new(runs.iter(), None, &old).name_all(&lists, &mut taken);
        names.split_off(old.len())
    }

    /// The names of runs that get a prefix each, in a test that has none.
    fn own_names(triple: &str, options: &[&str]) -> Vec<String> {
        let commands = options
            .iter()
            .map(|option| format!("-mtriple={triple} {option}"))
            .collect_vec();
        let runs = commands
            .iter()
            .map(|command| (&**command, "CHECK"))
            .collect_vec();
        let each = (0..runs.len()).collect_vec();
        named(&runs, &each.chunks(1).collect_vec())
    }

    #[test]
    fn each_target_has_its_habits() {
        let riscv = ["", "-mattr=+zbb", "-mattr=+d", "-relocation-model=pic"];
        assert_eq!(
            own_names("riscv32", &riscv),
            ["RV32I", "RV32ZBB", "RV32IFD", "RV32I-PIC"]
        );
        let x86 = ["", "-mattr=+avx", "-mcpu=x86-64-v3", "-mattr=+avx512bw"];
        assert_eq!(own_names("x86_64", &x86), ["SSE", "AVX1", "AVX2", "AVX512"]);
        let amdgpu = ["-mcpu=fiji", "-mcpu=gfx1100", "-mcpu=gfx1100 -global-isel"];
        assert_eq!(
            own_names("amdgcn", &amdgpu),
            ["GFX8", "GFX11-SDAG", "GFX11-GISEL"]
        );
        assert_eq!(
            own_names("aarch64", &["", "-global-isel"]),
            ["CHECK-SD", "CHECK-GI"]
        );
    }

    #[test]
    fn an_analogy_outranks_a_habit() {
        let runs = [
            ("-mtriple=riscv64 -mattr=+zbb", "RV64IZBB"),
            ("-mtriple=riscv64 -mattr=+zba", ""),
            ("-mtriple=riscv32 -mattr=+zbb", ""),
        ];
        assert_eq!(named(&runs, &[&[1], &[2]]), ["RV64IZBA", "RV32IZBB"]);
    }

    #[test]
    fn an_analogy_uses_no_word_twice() {
        let runs = [
            ("-mtriple=riscv64 -mattr=+zba,+zbs", "RV64ZBAZBS"),
            ("-mtriple=riscv64 -mattr=+zbb", ""),
        ];
        assert_eq!(named(&runs, &[&[1]]), ["RV64ZBB"]);
    }

    #[test]
    fn an_unknown_word_carries_over_only_if_nothing_else_differs() {
        let runs = [
            ("-mtriple=amdgcn -mcpu=fiji -quick", "VI-HASTY"),
            ("-mtriple=amdgcn -mcpu=gfx900 -quick", ""),
            ("-mtriple=amdgcn -mcpu=gfx1010", ""),
        ];
        assert_eq!(named(&runs, &[&[1], &[2]]), ["GFX9-HASTY", "GFX10"]);
    }

    #[test]
    fn a_feature_that_may_be_implied_is_not_denied() {
        let names = own_names(
            "aarch64",
            &[
                "-mattr=+sve2",
                "-mattr=+sve2,+bf16",
                "-mattr=+sve,+i8mm",
                "-mcpu=a64fx",
            ],
        );
        assert_eq!([&names[0], &names[3]], ["CHECK-SVE2-NOBF16", "CHECK-A64FX"]);
    }

    #[test]
    fn every_set_of_runs_gets_a_short_name_of_its_own() {
        let runs = [
            ("-mtriple=amdgcn -mcpu=gfx1010", "GFX10"),
            (
                "-mtriple=amdgcn -mcpu=gfx1100 -mattr=+real-true16",
                "GFX11,GFX11-TRUE16",
            ),
            (
                "-mtriple=amdgcn -mcpu=gfx1100 -mattr=-real-true16",
                "GFX11,GFX11-FAKE16",
            ),
            (
                "-mtriple=amdgcn -mcpu=gfx1200 -mattr=+real-true16",
                "GFX12,GFX12-TRUE16",
            ),
            (
                "-mtriple=amdgcn -mcpu=gfx1200 -mattr=-real-true16",
                "GFX12,GFX12-FAKE16",
            ),
        ];
        let sets = (0..runs.len()).powerset().skip(1).collect_vec();
        let names = named(&runs, &sets.iter().map(Vec::as_slice).collect_vec());
        assert!(names.iter().all_unique() && names.iter().all(|new_name| is_well_formed(new_name)));
        let name = |set: &[usize]| &names[sets.iter().position(|known| known == set).unwrap()];
        assert_eq!(name(&[0, 1]), "GFX10-OR-GFX11-TRUE16");
        assert_eq!(name(&[0, 1, 2]), "GFX10-GFX11");
        assert_eq!(name(&[2, 4]), "FAKE16");
    }
}
