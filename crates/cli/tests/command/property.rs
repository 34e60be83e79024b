//! Whatever an old test caught, the regenerated one catches.
//!
//! Hand-written checks are made from random lines of the real tools' output, and put at random places
//! in small tests. After regenerating, one line of output at a time is replaced or lengthened, and the real
//! FileCheck judges both tests. A check that is made to fail must never vanish.
//! Nothing here uses recheck's own idea of what a check covers.
//!
//! Set `PROPTEST_CASES` and `PROPTEST_RNG_SEED` to search further.

use std::cell::Cell;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

use crate::sandbox::Sandbox;

/// What replaces a line of output. No tool prints it, and each `-NOT` check forbids it.
const MUTANT: &str = "mutant";
/// Ends each hand-written check but a `-NOT`. To FileCheck it is only a blank.
const WISHED: &str = "\t\n";

/// A line of a [`Subject`] where checks may go.
const SLOT: &str = "<checks>";

/// A test without checks.
struct Subject {
    name: &'static str,
    comment: &'static str,
    /// Its even slots are around the functions, and its odd ones are inside them.
    source: &'static str,
    /// The first is always run. The others are for extra RUN lines.
    commands: &'static [&'static str],
    /// Whether a function starts at this line of output.
    starts_function: fn(&str) -> bool,
}

const CODE: &str = r#"<checks>
@count = global i32 7
@text = constant [3 x i8] c"hi\00"
declare void @outside(i32) nounwind

define double @scale(double %x) nounwind {
<checks>
  %r = fmul double %x, 1.25
  ret double %r
}
<checks>
define i32 @pick(i32 %n) nounwind {
<checks>
  %c = load i32, ptr @count, !range !0
  call void @outside(i32 %c)
  call void @outside(i32 %c)
  switch i32 %n, label %none [ i32 0, label %a  i32 1, label %b  i32 2, label %d  i32 3, label %a ]
a:
  ret i32 %c
b:
  ret i32 5
d:
  ret i32 9
none:
  ret i32 0
}
<checks>
!0 = !{i32 0, i32 100}
!llvm.ident = !{!1}
!1 = !{!"made by hand"}
"#;

const ASSEMBLY: Subject = Subject {
    name: "t.ll",
    comment: ";",
    source: CODE,
    commands: &[
        "llc -mtriple=x86_64-linux < %s",
        "llc -mtriple=x86_64-linux -verify-machineinstrs < %s",
        "llc -mtriple=riscv64 -mattr=+d < %s",
        "llc -mtriple=x86_64-linux < %s | grep -v p2align",
    ],
    starts_function: |line| line.starts_with("scale:") || line.starts_with("pick:"),
};

const IR: Subject = Subject {
    commands: &[
        "opt -S -passes=verify < %s",
        "opt -S -passes=function-attrs < %s",
        "opt -passes=simplifycfg < %s | llvm-dis",
        "llc -mtriple=riscv64 < %s",
    ],
    starts_function: |line| line.starts_with("define ") || (ASSEMBLY.starts_function)(line),
    ..ASSEMBLY
};

const MIR: Subject = Subject {
    commands: &[
        "llc -mtriple=riscv64 -mattr=+d -stop-after=finalize-isel -simplify-mir < %s",
        "llc -mtriple=riscv64 -mattr=+d < %s",
    ],
    starts_function: |line| line.starts_with("name:") || (ASSEMBLY.starts_function)(line),
    ..ASSEMBLY
};

const C: Subject = Subject {
    name: "t.c",
    comment: "//",
    source: r#"void outside(const char *);
int count = 7;
<checks>
int get(void) {
<checks>
  return count;
}
<checks>
void greet(void) {
<checks>
  outside("hi");
  outside("hi");
}
<checks>
"#,
    commands: &[
        "clang -cc1 -triple x86_64-linux -emit-llvm -o - %s",
        "clang -cc1 -triple riscv32 -O1 -emit-llvm -o - %s",
        "clang -cc1 -triple x86_64-linux -S -o - %s",
    ],
    starts_function: |line| {
        ["define ", "get:", "greet:"]
            .iter()
            .any(|it| line.starts_with(it))
    },
};

#[derive(Clone, Copy, Debug)]
enum Shape {
    Plain,
    /// On its last word alone, which may well occur in other lines.
    Word,
    Next,
    Dag,
    Count,
    /// A `-NOT` check, ahead of a plain one.
    Not,
    /// A `-NOT` check, behind the label of the function that the line is in.
    LabelThenNot,
}

/// One hand-written check, or two that belong together.
#[derive(Clone, Debug)]
struct Wish {
    run: Index,
    line: Index,
    shape: Shape,
    /// How many slots it is from the function that its line is in.
    shift: isize,
}

#[derive(Clone, Debug)]
struct Recipe {
    /// Whether the checks are added to a generated test.
    is_generated: bool,
    extra_runs: Vec<Index>,
    wishes: Vec<Wish>,
    /// The check that is made to fail.
    spoilt: Index,
}

fn recipes() -> impl Strategy<Value = Recipe> {
    use Shape::{Count, Dag, LabelThenNot, Next, Not, Plain, Word};
    let shapes = select(&[Plain, Word, Next, Dag, Count, Not, LabelThenNot]);
    let wish = (
        any::<Index>(),
        any::<Index>(),
        shapes,
        select(&[0, 0, -1, 1]),
    );
    let wish = wish.prop_map(|(run, line, shape, shift)| Wish {
        run,
        line,
        shape,
        shift,
    });
    (
        any::<bool>(),
        vec(any::<Index>(), 0..3),
        vec(wish, 1..6),
        any::<Index>(),
    )
        .prop_map(|(is_generated, extra_runs, wishes, spoilt)| Recipe {
            spoilt,
            is_generated,
            extra_runs,
            wishes,
        })
}

/// A RUN line, and the lines that its command prints.
struct Run<'a> {
    command: &'a str,
    prefix: &'a str,
    output: &'a [String],
}

struct Bench {
    subject: Subject,
    sandbox: Sandbox,
    /// The lines that each command prints.
    outputs: Vec<Vec<String>>,
    changed: Cell<usize>,
    refused: Cell<usize>,
    mutants_caught: Cell<usize>,
}

impl Bench {
    fn new(subject: Subject) -> Self {
        let sandbox = Sandbox::new();
        let path = sandbox.write(subject.name, subject.source.replace(SLOT, ""));
        let print = |command: &&str| {
            let command = command.replace("%s", path.to_str().unwrap());
            let ran = sandbox.run("sh", &["-c", &command]).exits(0);
            ran.stdout.lines().map(String::from).collect()
        };
        Self {
            outputs: subject.commands.iter().map(print).collect(),
            subject,
            sandbox,
            changed: Cell::new(0),
            refused: Cell::new(0),
            mutants_caught: Cell::new(0),
        }
    }

    fn passes(&self, test: &str, run: &Run<'_>, output: &[String]) -> bool {
        self.sandbox.write("checks", test);
        self.sandbox.write("output", output.join("\n") + "\n");
        let args = [
            "checks",
            "--input-file=output",
            "--dump-input=never",
            "--check-prefix",
            run.prefix,
        ];
        self.sandbox.run("FileCheck", &args).code == Some(0)
    }

    /// The new text, or `None` if recheck refuses.
    fn regenerate(&self, test: &str) -> Option<String> {
        self.sandbox.write(self.subject.name, test);
        let ran = self.sandbox.recheck(&[self.subject.name]);
        let new = self.sandbox.read(self.subject.name);
        if ran.code == Some(0) {
            return Some(new);
        }
        assert!(!ran.exits(2).stderr.contains("panicked"));
        assert_eq!(new, test, "a refusal changed the test");
        None
    }

    /// The test that `recipe` describes, less the wishes that would make it fail.
    fn write_test(&self, recipe: &Recipe, runs: &[Run<'_>]) -> String {
        let Subject {
            comment, source, ..
        } = self.subject;
        let mut test = String::new();
        for Run {
            command, prefix, ..
        } in runs
        {
            writeln!(
                test,
                "{comment} RUN: {command} | FileCheck %s --check-prefix={prefix}"
            )
            .unwrap();
        }
        let slot = format!("{comment} {SLOT}\n");
        test += &source.replace(&format!("{SLOT}\n"), &slot);
        if recipe.is_generated {
            test = self
                .regenerate(&test)
                .map_or(test, |it| slightly_stale(&it));
        }

        let mut wishes: Vec<_> = recipe
            .wishes
            .iter()
            .map(|wish| {
                let run = wish.run.get(runs);
                (wish.line.index(run.output.len()), run, wish)
            })
            .collect();
        wishes.sort_by_key(|&(line, ..)| line);
        for (line, run, wish) in wishes {
            let starts = run.output[..=line]
                .iter()
                .filter(|it| (self.subject.starts_function)(it));
            let slots: Vec<usize> = test.match_indices(&slot).map(|(at, _)| at).collect();
            let nearest = (2 * starts.count()).saturating_sub(1);
            let place = nearest
                .saturating_add_signed(wish.shift)
                .min(slots.len() - 1);
            let mut longer = test.clone();
            longer.insert_str(slots[place], &self.checks(run, line, wish.shape));
            if self.passes(&longer, run, run.output) {
                test = longer;
            }
        }
        test.replace(&slot, "")
    }

    fn checks(&self, run: &Run<'_>, index: usize, shape: Shape) -> String {
        let line = run.output[index].trim();
        let next = run.output.get(index + 1).map_or_default(|it| it.trim());
        let label = run.output[..=index]
            .iter()
            .rfind(|it| (self.subject.starts_function)(it));
        let repeats = run.output[index..]
            .iter()
            .take_while(|it| it.trim() == line);
        let count = format!("-COUNT-{}", repeats.count());
        let checks = match shape {
            Shape::Plain => vec![("", line)],
            Shape::Word => vec![("", line.split_whitespace().last().unwrap_or_default())],
            Shape::Next => vec![("", line), ("-NEXT", next)],
            Shape::Dag => vec![("-DAG", next), ("-DAG", line)],
            Shape::Count => vec![(&*count, line)],
            Shape::Not => vec![("-NOT", MUTANT), ("", line)],
            Shape::LabelThenNot => vec![("-LABEL", label.map_or(line, |it| it)), ("-NOT", MUTANT)],
        };
        let (comment, prefix) = (self.subject.comment, run.prefix);
        let spell = |(suffix, pattern)| {
            let end = if suffix == "-NOT" { "\n" } else { WISHED };
            format!("{comment} {prefix}{suffix}: {pattern}{end}")
        };
        checks.into_iter().map(spell).collect()
    }

    fn try_recipe(&self, recipe: &Recipe) -> Result<(), TestCaseError> {
        let extras = recipe
            .extra_runs
            .iter()
            .map(|it| it.index(self.outputs.len()));
        let commands = [0]
            .into_iter()
            .chain(extras)
            .zip(["CHECK", "SECOND", "THIRD"]);
        let run = |(index, prefix): (usize, _)| Run {
            command: self.subject.commands[index],
            prefix,
            output: &self.outputs[index],
        };
        let mut runs: Vec<Run<'_>> = commands.map(run).collect();
        let old = self.write_test(recipe, &runs);
        // A run that got no check fails whatever the output, and so catches nothing.
        runs.retain(|run| self.passes(&old, run, run.output));

        let Some(new) = self.regenerate(&old) else {
            self.refused.update(|it| it + 1);
            return Ok(());
        };
        if new == old {
            return Ok(());
        }
        self.changed.update(|it| it + 1);
        for run in &runs {
            let prefix = run.prefix;
            prop_assert!(
                self.passes(&new, run, run.output),
                "{prefix} now fails\n{old}\n{new}"
            );
            self.compare_on_mutants(&old, &new, run)?;
        }
        self.spoil_a_check(&old, recipe)
    }

    fn compare_on_mutants(&self, old: &str, new: &str, run: &Run<'_>) -> Result<(), TestCaseError> {
        let mut was_forbidden = false;
        for index in suspects(old, new, run) {
            let line = &run.output[index];
            let passes = |test: &str, mutant: &str| {
                let mut output = run.output.to_vec();
                output[index] = mutant.into();
                self.passes(test, run, &output)
            };
            // A `-NOT` guards the end of the line that it follows, and no later line of a listing.
            let longer = format!("{line} {MUTANT}");
            let is_forbidden = old.contains(MUTANT)
                && !passes(old, &longer)
                && passes(old, &format!("{line} other"));
            let is_first = is_forbidden && !std::mem::replace(&mut was_forbidden, is_forbidden);
            was_forbidden = is_forbidden;
            for mutant in [MUTANT].into_iter().chain(is_first.then_some(&*longer)) {
                if !passes(old, mutant) {
                    self.mutants_caught.update(|count| count + 1);
                    let prefix = run.prefix;
                    prop_assert!(
                        !passes(new, mutant),
                        "{prefix} passes with `{mutant}` for `{line}`\n{old}\n{new}"
                    );
                }
            }
        }
        Ok(())
    }

    /// Makes one hand-written check of `test` fail. The test must then be refused, or keep it.
    fn spoil_a_check(&self, test: &str, recipe: &Recipe) -> Result<(), TestCaseError> {
        let wishes: Vec<usize> = test.match_indices(WISHED).map(|(at, _)| at).collect();
        if wishes.is_empty() {
            return Ok(());
        }
        let mut failing = test.to_owned();
        failing.insert_str(*recipe.spoilt.get(&wishes), "unprinted");
        let kept = self
            .regenerate(&failing)
            .is_none_or(|new| new.contains("unprinted"));
        prop_assert!(kept, "a failing check vanished from\n{failing}");
        Ok(())
    }
}

/// A generated test without its last `-NEXT` check, so that it passes, but is due to be rewritten.
fn slightly_stale(test: &str) -> String {
    let mut lines: Vec<&str> = test.split_inclusive('\n').collect();
    let last = lines.iter().rposition(|line| line.contains("-NEXT:"));
    lines.remove(last.unwrap());
    lines.concat()
}

/// The lines of output that are worth replacing. Trying them all would take too long.
fn suspects(old: &str, new: &str, run: &Run<'_>) -> Vec<usize> {
    let checks = old.lines().filter(|line| !line.contains("RUN:"));
    let checks: Vec<&str> = checks.filter(|line| line.contains(run.prefix)).collect();
    // A check that stays in place may still come to match another line, unless it is part of a listing.
    let is_listed = |check: &&&str| check.contains(":  ") && new.contains(**check);
    let patterns = checks.iter().filter(|it| !is_listed(it));
    let patterns: Vec<&str> = patterns
        .filter_map(|it| Some(it.split_once(": ")?.1.trim()))
        .collect();
    let is_suspect = |line: &str| {
        let is_forbidden = patterns.contains(&MUTANT) && !line.trim().is_empty();
        is_forbidden || patterns.iter().any(|pattern| line.contains(pattern))
    };
    (0..run.output.len())
        .filter(|&index| is_suspect(&run.output[index]))
        .collect()
}

fn holds_for(subject: Subject) {
    let config = contextualize_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(22),
        max_shrink_iters: 40,
        failure_persistence: None,
        ..Config::default()
    });
    let (cases, bench) = (config.cases as usize, Bench::new(subject));
    let result = TestRunner::new(config).run(&recipes(), |recipe| bench.try_recipe(&recipe));
    result.unwrap_or_else(|error| panic!("{error}"));

    let [changed, refused, caught] =
        [bench.changed, bench.refused, bench.mutants_caught].map(Cell::into_inner);
    let tally = format!("{changed} changed, {refused} refused, {caught} mutants caught");
    assert!(
        3 * refused < cases && 2 * changed >= cases && caught >= changed,
        "{tally}"
    );
}

#[test]
fn assembly_tests_catch_what_they_did() {
    holds_for(ASSEMBLY);
}

#[test]
fn ir_tests_catch_what_they_did() {
    holds_for(IR);
}

#[test]
fn mir_tests_catch_what_they_did() {
    holds_for(MIR);
}

#[test]
fn clang_tests_catch_what_they_did() {
    holds_for(C);
}
