//! Properties that hold for any test, checked on seeded random ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use recheck_checks::{Agreement, Generator, Options, Plan, PrefixGoal, Request, Run};

const LINES: &[&str] = &[
    "",
    ";",
    "; A remark.",
    "  %v = add i32 1, 2 ; and another",
    "\t%w = add i32 3, 4",
    "; A-LABEL: f0:",
    "; ALL: old",
    "  ; B-NOT: old",
    "; OTHER: theirs",
];

/// A test's text, and for each of its three runs the version of each function that it prints.
fn tests() -> impl Strategy<Value = (String, Vec<Vec<u8>>)> {
    let function = (vec(select(&LINES[..3]), 0..3), vec(select(LINES), 0..6));
    (vec(function, 1..5), vec(vec(0..2_u8, 5), 3)).prop_map(|(functions, versions)| {
        let define = |(index, (above, body)): (usize, &(Vec<&str>, Vec<&str>))| {
            format!(
                "{}\ndefine void @f{index}() {{\n{}\n  ret void\n}}\n",
                above.join("\n"),
                body.join("\n")
            )
        };
        (functions.iter().enumerate().map(define).collect(), versions)
    })
}

fn regenerate(
    generator: Generator,
    text: &[u8],
    versions: &[Vec<u8>],
    options: Options,
) -> Vec<u8> {
    let print = |(index, version): (usize, &u8)| match generator {
        Generator::Llc => {
            format!("f{index}: # @f{index}\n# %bb.0:\n\tli a0, {version}\n.Lfunc_end{index}:\n")
        }
        Generator::Mir => {
            format!("---\nname: f{index}\nbody: |\n  bb.0:\n    %0:gpr = LI {version}\n\n...\n")
        }
        _ => format!("define void @f{index}() {{\n  %1 = add i32 {version}, 1\n  ret void\n}}\n"),
    };
    let outputs: Vec<String> = versions
        .iter()
        .map(|run| run.iter().enumerate().map(print).collect())
        .collect();
    let command = [
        generator.tool(),
        "-mtriple=riscv64",
        "-S",
        if generator == Generator::Mir {
            "-run-pass=x"
        } else {
            ""
        },
    ];
    let runs = ["ALL,A", "ALL,B", "B,C"]
        .map(|prefixes| Run::new(1, &command, &["--check-prefixes", prefixes]));
    let mut request = Request::default();
    request.options = options;
    let plan = Plan::new("ll", text, &runs, &request).unwrap();
    plan.draft(&outputs, recheck_checks::Strategy::Extended)
        .unwrap()
        .text()
        .into()
}

fn users_lines(text: &[u8]) -> Vec<&str> {
    let is_ours = |line: &str| {
        ["; A-", "; A:", "; ALL", "; B", "; C", "; NOTE", ";; NOTE"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    str::from_utf8(text)
        .unwrap()
        .lines()
        .map(str::trim)
        .filter(|line| !matches!(*line, "" | ";") && !is_ours(line))
        .collect()
}

/// The prefixes that check a class: each run takes its first whose runs are all in the class.
fn blocks(lists: &[Vec<usize>], class: &[usize]) -> Vec<usize> {
    let is_usable = |prefix: &&usize| {
        (0..lists.len()).all(|run| !lists[run].contains(prefix) || class.contains(&run))
    };
    class
        .iter()
        .filter_map(|&run| lists[run].iter().find(is_usable).copied())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn twice_equals_once_and_the_users_lines_stay(
        (text, versions) in tests(),
        generator in select(&[Generator::Llc, Generator::Mir, Generator::Opt]),
    ) {
        let once = regenerate(generator, text.as_bytes(), &versions, Options::default());
        prop_assert_eq!(users_lines(&once), users_lines(text.as_bytes()));
        let twice = regenerate(generator, &once, &versions, Options::default());
        prop_assert_eq!(str::from_utf8(&twice), str::from_utf8(&once));
    }

    #[test]
    fn the_header_round_trips(values in vec(r#"[-a#$ ]([a-c' #$"]|\\\\|\\\.)*[a-c]"#, 2), version in -3..9_i64) {
        let words = [format!("--filter={}", values[0]), format!("--prefix-filecheck-ir-name={}", values[1])];
        let options = Options::parse(words.into_iter().chain([format!("--version={version}")])).unwrap();
        let versions = vec![vec![0]; 3];
        let once = regenerate(Generator::Opt, b"define void @f0() {\n}\n", &versions, options.clone());
        // If the header read back as anything else, the filter would now be there twice.
        prop_assert_eq!(&regenerate(Generator::Opt, &once, &versions, options), &once);
        prop_assert_eq!(&regenerate(Generator::Opt, &once, &versions, Options::default()), &once);
    }

    #[test]
    fn every_run_ends_with_one_block_for_each_function(
        (functions, groups) in (2..9_usize).prop_flat_map(|runs| (vec((vec(0..4_u8, runs), 1..30_usize), 1..12), vec(0..4_usize, runs))),
        goal in select(&[PrefixGoal::Fix, PrefixGoal::Optimize]),
    ) {
        let mut agreement = Agreement::default();
        let mut classes = Vec::new();
        for (versions, lines) in &functions {
            // Runs of version 3 lack the function.
            for version in 0..3 {
                classes.push((0..versions.len()).filter(|&run| versions[run] == version).collect::<Vec<_>>());
                agreement.add_block(&classes[classes.len() - 1], *lines);
            }
        }
        let given: Vec<Vec<usize>> = groups.iter().map(|&group| vec![0, 1 + group]).collect();
        let lists = agreement.choose(&given, &[], goal);
        for class in &classes {
            let blocks = blocks(&lists, class);
            for &run in class {
                prop_assert_eq!(lists[run].iter().filter(|prefix| blocks.contains(prefix)).count(), 1);
            }
        }
        prop_assert_eq!(&agreement.choose(&lists, &[], goal), &lists);
        prop_assert_eq!(agreement.choose(&given[..1], &[], goal).len(), 1);
        prop_assert!(goal == PrefixGoal::Optimize || lists.iter().zip(&given).all(|(new, old)| new.starts_with(old)));
    }
}
