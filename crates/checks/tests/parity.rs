//! Holds recheck to the bytes of LLVM's scripts, on the cases in `testdata/parity`. No LLVM is needed.
//!
//! `testdata/README.md` gives the format of a case, and says where its expectation comes from.

mod common;

use std::io::Write;

use bstr::ByteSlice;
use recheck_checks::{
    AstScanner, Bytes, Definition, Error, Outputs, Plan, Printed, Release, Request, Strategy,
    Tolerance, ToolError,
};

struct Case<'a> {
    name: &'a str,
    sections: Vec<(&'a str, String)>,
}

impl<'a> Case<'a> {
    fn all_in(file: &'a str) -> Vec<Self> {
        let mut cases: Vec<Self> = Vec::new();
        for line in file.lines() {
            if let Some(name) = line.strip_prefix("=== ") {
                let sections = vec![("why", String::new())];
                cases.push(Self { name, sections });
                continue;
            }
            let sections = &mut cases.last_mut().unwrap().sections;
            match line.strip_prefix("--- ") {
                Some(title) => sections.push((title, String::new())),
                None => sections.last_mut().unwrap().1.extend([line, "\n"]),
            }
        }
        cases
    }

    fn texts(&self, title: &str) -> Vec<&str> {
        let sections = self.sections.iter().filter(|(other, _)| *other == title);
        sections.map(|(_, text)| text.as_str()).collect()
    }

    fn regenerate(&self, release: u32) -> Result<String, Error> {
        let (test, mut request) = (self.texts("test")[0], Request::default());
        request.release = Release::serving(release);
        let (runs, extension) = (common::runs(test), self.name.rsplit('.').next().unwrap());
        let plan = Plan::new(extension, test.as_bytes(), &runs, &request)?;
        let draft = plan.draft(self, Strategy::Scripts)?;
        Ok(String::from_utf8(draft.text().into()).unwrap())
    }

    /// How the result for `release` differs from what is expected, if it does.
    fn difference(&self, release: u32) -> Option<String> {
        let expected = self.texts("expected")[0];
        match self.regenerate(release) {
            Ok(written) if written == expected => None,
            Ok(written) => {
                let diff = similar::TextDiff::from_lines(expected, &written);
                Some(diff.unified_diff().to_string())
            }
            Err(error) => Some(error.to_string()),
        }
    }
}

impl Outputs for Case<'_> {
    fn outputs(&self, runs: &[usize]) -> Result<Vec<Bytes>, ToolError> {
        self.texts("output").outputs(runs)
    }

    fn compiler_output(&self, run: usize) -> Result<Bytes, ToolError> {
        Ok(self.texts("compiler output").outputs(&[run])?.remove(0))
    }

    fn definitions(&self, _run: usize) -> Result<Vec<Definition>, ToolError> {
        let (tree, mut scanner) = (self.texts("syntax tree")[0], AstScanner::default());
        scanner.write_all(tree.as_bytes()).unwrap();
        Ok(scanner.finish().unwrap())
    }

    /// Stands in for llvm-mc: it echoes labels, and looks up each other line in the run's `output`.
    fn rerun(
        &self,
        run: usize,
        _stage: usize,
        input: Vec<u8>,
        _: Tolerance,
    ) -> Result<Printed, ToolError> {
        let table = self.texts("output")[run];
        let (mut stdout, mut stderr) = (String::new(), String::new());
        for (line, number) in input.to_str().unwrap().lines().map(str::trim).zip(1..) {
            if line.ends_with(':') {
                stdout.extend([line, "\n"]);
            } else if !matches!(line, "[" | "]") {
                let (_, rest) = table.split_once(&format!("> {line}\n")).expect(line);
                for printed in rest.lines().take_while(|next| !next.starts_with("> ")) {
                    if printed.starts_with(':') {
                        stderr += &format!("<stdin>:{number}{printed}\n");
                    } else {
                        stdout.extend([printed, "\n"]);
                    }
                }
            }
        }
        let [stdout, stderr] = [stdout, stderr].map(|text| text.into_bytes().into());
        Ok(Printed { stdout, stderr })
    }
}

/// A case of a release after the first must also tell it from the release before.
#[track_caller]
fn check(release: u32, file: &str) {
    let cases = Case::all_in(file);
    assert!(!cases.is_empty());
    let (before, mut failures) = (release - 1, Vec::new());
    for case in cases {
        let must_differ = release > Release::default().major()
            && case.texts("same in the release before").is_empty();
        if let Some(difference) = case.difference(release) {
            failures.push(format!("{}:\n{difference}", case.name));
        } else if must_differ && case.difference(before).is_none() {
            failures.push(format!("{}: {before} gives the same bytes", case.name));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn assembly() {
    check(22, include_str!("../../../testdata/parity/asm.txt"));
}

#[test]
fn ir() {
    check(22, include_str!("../../../testdata/parity/ir.txt"));
}

#[test]
fn mir() {
    check(22, include_str!("../../../testdata/parity/mir.txt"));
}

#[test]
fn reports() {
    check(22, include_str!("../../../testdata/parity/mca.txt"));
}

#[test]
fn analyses() {
    check(22, include_str!("../../../testdata/parity/analyze.txt"));
}

#[test]
fn clang() {
    check(22, include_str!("../../../testdata/parity/clang.txt"));
}

#[test]
fn mc() {
    check(22, include_str!("../../../testdata/parity/mc.txt"));
}

#[test]
fn value_tracking() {
    check(
        22,
        include_str!("../../../testdata/parity/value-tracking.txt"),
    );
}

#[test]
fn release_23() {
    check(23, include_str!("../../../testdata/parity/release-23.txt"));
}

#[test]
fn release_24() {
    check(24, include_str!("../../../testdata/parity/release-24.txt"));
}
