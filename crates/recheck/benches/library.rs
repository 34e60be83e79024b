//! What the library costs, apart from the tools.

use std::io::Write;

use divan::Bencher;
use recheck::compare::Comparer;
use recheck::run::{Command, Error, Exit};
use recheck::{PrefixGoal, Regenerator, Runner};
use recheck_checks::Agreement;

fn main() {
    divan::main();
}

/// A compiler that takes no time.
struct Recorded(String);

impl Runner for Recorded {
    fn run(&self, _: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        stdout
            .write_all(self.0.as_bytes())
            .map(|()| Exit::default())
            .map_err(Error::io("print"))
    }
}

/// Builds a regenerator, and converts a test of this many functions of 20 instructions.
#[divan::bench(args = [1, 100, 10_000], sample_count = 20)]
fn own_share_of_a_stale_test(bencher: Bencher<'_, '_>, functions: usize) {
    let each = |function: fn(usize) -> String| (0..functions).map(function).collect::<String>();
    let output = each(|n| {
        format!(
            "f{n}: # @f{n}\n# %bb.0:\n{}.Lfunc_end{n}:\n",
            "\taddi\ta0, a0, 1\n".repeat(20)
        )
    });
    let test = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n".to_owned()
        + &each(|n| format!("define void @f{n}() {{\n}}\n"));
    bencher.bench(|| {
        let recheck = Regenerator::builder()
            .runner("llc", Recorded(output.clone()))
            .verify(false)
            .build()
            .unwrap();
        recheck.regenerate_text("a.ll", &*test).unwrap()
    });
}

/// The stale sample with the real llc and FileCheck, on a regenerator that is kept.
#[divan::bench(args = [false, true], sample_count = 50)]
fn real_stale_test_with_cache(bencher: Bencher<'_, '_>, has_cache: bool) {
    let cache = tempfile::tempdir().unwrap();
    let recheck = Regenerator::builder()
        .cache(has_cache)
        .cache_dir(cache.path())
        .build()
        .unwrap();
    bencher.bench(|| {
        recheck
            .regenerate_text("a.ll", include_str!("../../../testdata/demo/scale.ll"))
            .unwrap()
    });
}

/// Compares a hand-written test of this many functions with the real llc, which the flag changes.
#[divan::bench(args = [3, 2000], sample_count = 5)]
fn compare_with_a_flag(bencher: Bencher<'_, '_>, functions: usize) {
    let mut test = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    writeln!(
        test,
        "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n; CHECK: ret"
    )
    .unwrap();
    for n in 0..functions {
        writeln!(test, "define void @f{n}() {{\nret void\n}}").unwrap();
    }
    let recheck = Regenerator::builder().cache(false).build().unwrap();
    let comparer = Comparer::new(&recheck).flag("-frame-pointer=all");
    bencher.bench(|| comparer.compare(test.path()).unwrap());
}

/// Reviews a function of this many instructions, all with other registers, so that its data flow is followed.
#[divan::bench(args = [20, 20_000], sample_count = 20)]
fn review_of_other_registers(bencher: Bencher<'_, '_>, instructions: usize) {
    let [old, new] = ["s", "t"].map(|bank| {
        let lines =
            (0..instructions).map(|n| format!("; CHECK-NEXT:    addi {bank}{}, a0, {n}\n", n % 6));
        "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n; CHECK-LABEL: f:\n".to_owned()
            + &lines.collect::<String>()
    });
    bencher.bench(|| recheck::review::compare("a.ll", old.as_bytes(), new.as_bytes()));
}

/// 60 runs by 500 functions. Each function depends on a few of six features, or on chance alone.
#[divan::bench(args = ["features", "chance"], sample_count = 3)]
fn optimize_prefixes(bencher: Bencher<'_, '_>, pattern: &str) {
    let mut state = 22_usize;
    let mut random = move || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        state >> 33
    };
    let mut agreement = Agreement::default();
    for _ in 0..500 {
        let features = random() & random() & 63;
        let versions: Vec<usize> = (0..60)
            .map(|run| {
                if pattern == "chance" {
                    random() % 4
                } else {
                    run & features
                }
            })
            .collect();
        for version in 0..64 {
            agreement.add_block(
                &(0..60)
                    .filter(|&run| versions[run] == version)
                    .collect::<Vec<_>>(),
                5 + random() % 40,
            );
        }
    }
    bencher.bench(|| agreement.choose(&vec![vec![0]; 60], &[], PrefixGoal::Optimize));
}
