//! The lit directives of a test, read into steps.

use std::iter::repeat;
use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::substitute::Decide;
use super::{
    Feature, HasFeature, Part, Stage, Step, Substitutions, SyntaxError, Word, condition, shell,
};
use crate::pattern;

/// A RUN line, joined with its continuations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunLine {
    /// The number of its first line, from 1.
    pub number: usize,
    /// Where its text is in the test: one range of bytes for each line.
    pub spans: Vec<Range<usize>>,
    /// The command before any substitution.
    pub text: BString,
    /// Why it has no steps, if it cannot be understood.
    pub problem: Option<SyntaxError>,
}

/// What lit would run for a test.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Script {
    /// The RUN lines.
    pub lines: Vec<RunLine>,
    /// Their pipelines.
    pub steps: Vec<Step>,
    conditions: Vec<(Keyword, BString)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Keyword {
    Run,
    Define,
    Requires,
    Unsupported,
    ExpectFailure,
}

impl Script {
    /// Reads the directives of a test. `has_feature` is asked only about the conditions of `%if`.
    pub fn parse(
        test: &[u8],
        substitutions: &Substitutions,
        has_feature: &dyn Fn(Feature<'_>) -> bool,
    ) -> Self {
        let mut script = Self::default();
        let mut substitutions = substitutions.clone();
        let mut exported = Vec::new();
        for (keyword, mut line) in directives(test) {
            match keyword {
                Keyword::Run => {
                    let added = script.add_steps(&line, &substitutions, has_feature, &mut exported);
                    line.problem = added.err();
                    script.lines.push(line);
                }
                Keyword::Define => {
                    if let Some((name, value)) = line.text.split_once_str("=") {
                        substitutions.define(name.trim(), value.trim());
                    }
                }
                _ => script.conditions.push((keyword, line.text)),
            }
        }
        script
    }

    fn add_steps(
        &mut self,
        line: &RunLine,
        substitutions: &Substitutions,
        has_feature: HasFeature<'_>,
        exported: &mut Vec<(String, Option<Word>)>,
    ) -> Result<(), SyntaxError> {
        if line.text.ends_with(b"\\") {
            return Err(SyntaxError::Missing(
                "the continuation after a final backslash",
            ));
        }
        let expand = |holds: Decide<'_>| shell::parse(&substitutions.apply(&line.text, holds)?);
        let live = expand(&|condition| condition::holds(condition, has_feature))?;
        if live.iter().any(|stages| hides_checker(stages)) {
            return Err(SyntaxError::HiddenChecker);
        }
        // A line that checks nothing here may do so on another machine.
        let is_check = |stages: &Vec<Stage>| stages.last().is_some_and(Stage::is_checker);
        let branches = [true, false]
            .into_iter()
            .filter(|_| !live.iter().any(is_check) && line.text.contains_str("%"));
        let others: Vec<_> = branches
            .flat_map(|is_taken| expand(&|_| Ok(is_taken)))
            .flatten()
            .filter(is_check)
            .collect();

        for (mut stages, dormant) in live
            .into_iter()
            .zip(repeat(false))
            .chain(others.into_iter().zip(repeat(true)))
        {
            if stages[0].program.is("export") {
                let assignments = stages[0].args.iter().filter_map(shell::assignment);
                exported.extend(assignments.map(|(name, value)| (name, Some(value))));
            } else {
                stages
                    .iter_mut()
                    .for_each(|stage| drop(stage.env.splice(..0, exported.iter().cloned())));
                self.steps.push(Step {
                    line: self.lines.len(),
                    stages,
                    dormant,
                });
            }
        }
        Ok(())
    }

    /// The stages whose output the FileCheck of step `index` examines, through a pipe or a file.
    pub fn producers(&self, index: usize) -> &[Stage] {
        match self.steps[index].checked_file() {
            Some(file) => self.steps[..=index]
                .iter()
                .rev()
                .find_map(|step| step.writers_of(&file))
                .unwrap_or(&[]),
            None => self.steps[index].feeders(),
        }
    }

    /// The text of the first directive that `other` does not have in the same place.
    pub fn first_new_directive(&self, other: &Self) -> Option<String> {
        let [mut ours, mut theirs] = [self, other].map(|script| {
            script
                .conditions
                .iter()
                .map(|(_, text)| text)
                .chain(script.lines.iter().map(|line| &line.text))
        });
        ours.find(|text| theirs.next() != Some(text))
            .map(|text| text.trim().to_str_lossy().into_owned())
    }

    /// Whether step `index` may read what an earlier one writes.
    pub(crate) fn uses_files(&self, index: usize) -> bool {
        let writes_anywhere =
            |step: &Step| !step.dormant && !step.mentions_temp() && step.has_effects();
        self.steps[index].mentions_temp() || self.steps[..=index].iter().any(writes_anywhere)
    }

    /// The `REQUIRES` or `UNSUPPORTED` condition for which lit would not run this test.
    pub fn unmet_requirement(&self, has_feature: &dyn Fn(Feature<'_>) -> bool) -> Option<String> {
        let unmet = self
            .condition(Keyword::Requires, false, has_feature)
            .map(|unmet| format!("REQUIRES: {unmet}"));
        unmet.or_else(|| {
            Some(format!(
                "UNSUPPORTED: {}",
                self.condition(Keyword::Unsupported, true, has_feature)?
            ))
        })
    }

    /// Whether an `XFAIL` holds.
    pub fn is_expected_to_fail(&self, has_feature: &dyn Fn(Feature<'_>) -> bool) -> bool {
        self.condition(Keyword::ExpectFailure, true, has_feature)
            .is_some()
    }

    fn condition(
        &self,
        keyword: Keyword,
        value: bool,
        has_feature: HasFeature<'_>,
    ) -> Option<BString> {
        let lists = self.conditions.iter().filter(|(kind, _)| *kind == keyword);
        let mut conditions = lists.flat_map(|(_, list)| list.split_str(","));
        conditions
            .find(|condition| condition::holds(condition, has_feature) == Ok(value))
            .map(|c| c.trim().into())
    }
}

/// Whether FileCheck runs in the middle of a pipeline, or within another program's argument.
fn hides_checker(stages: &[Stage]) -> bool {
    let calls = |word: &Word| {
        word.parts()
            .iter()
            .any(|part| matches!(part, Part::Text(text) if text.contains_str("FileCheck ")))
    };
    stages.iter().rev().skip(1).any(Stage::is_checker)
        || stages.iter().flat_map(|stage| &stage.args).any(calls)
}

/// Each directive with its continuations. lit finds a keyword anywhere in a line.
fn directives(test: &[u8]) -> Vec<(Keyword, RunLine)> {
    let mut directives: Vec<(Keyword, RunLine)> = Vec::new();
    let (mut number, mut position) = (1, 0);
    let keywords = pattern!(r"RUN:|REDEFINE:|DEFINE:|REQUIRES:|UNSUPPORTED:|XFAIL:|END\.");
    while let Some(found) = keywords.find_at(test, position) {
        number += memchr::memchr_iter(b'\n', &test[position..found.start()]).count();
        position = test[found.end()..]
            .find_byte(b'\n')
            .map_or(test.len(), |len| found.end() + len);
        let text = test[found.end()..position].trim_ascii_end();
        let span = found.end()..found.end() + text.len();
        let keyword = match found.as_bytes() {
            b"RUN:" => Keyword::Run,
            b"DEFINE:" | b"REDEFINE:" => Keyword::Define,
            b"REQUIRES:" => Keyword::Requires,
            b"UNSUPPORTED:" => Keyword::Unsupported,
            b"XFAIL:" => Keyword::ExpectFailure,
            _ if text.is_empty() => break,
            _ => continue,
        };
        match directives.last_mut() {
            Some((previous, line)) if *previous == keyword && line.text.ends_with(b"\\") => {
                line.text.pop();
                line.text.extend(text);
                line.spans.push(span);
            }
            _ => directives.push((
                keyword,
                RunLine {
                    number,
                    spans: vec![span],
                    text: text.into(),
                    problem: None,
                },
            )),
        }
    }
    directives
}
