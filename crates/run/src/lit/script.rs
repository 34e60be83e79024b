//! The lit directives of a test, read into steps.

use bstr::{BString, ByteSlice};
use recheck_base::scan::to_string;

use super::directive::{self, Keyword};
use super::shell::{self, Inheritance, Pipeline};
use super::substitute::Decide;
use super::{
    Feature, HasFeature, RunLine, Segment, Stage, Step, Streams, Substitutions, SyntaxError, Word,
    condition,
};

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

impl Script {
    /// Reads the directives of a test. `has_feature` is asked only about the conditions of `%if`.
    pub fn parse(
        test: &[u8],
        substitutions: &Substitutions,
        has_feature: &dyn Fn(Feature<'_>) -> bool,
    ) -> Self {
        let mut script = Self::default();
        let mut substitutions = substitutions.clone();
        let mut inheritance = Inheritance::default();
        for directive in directive::read_all(test) {
            let mut line = directive.line;
            match directive.keyword {
                Keyword::Run => {
                    let steps = steps_of(
                        script.lines.len(),
                        &directive.value,
                        &substitutions,
                        has_feature,
                        &mut inheritance,
                    );
                    match steps {
                        Ok(steps) => script.steps.extend(steps),
                        Err(problem) => line.problem = Some(problem),
                    }
                    script.lines.push(line);
                }
                Keyword::Define => {
                    if let Some((name, value)) = directive.value.split_once_str("=") {
                        substitutions.define(name.trim(), value.trim());
                    }
                }
                keyword => script.conditions.push((keyword, line.text)),
            }
        }
        script.mark_shared_files();
        script.follow_folders();
        script
    }

    /// Lets only the last stage of a pipeline decide whether it fails, as `config.pipefail = False` does.
    pub fn turn_off_pipefail(&mut self) {
        for stage in self
            .steps
            .iter_mut()
            .flat_map(|step| step.stages.iter_mut().rev().skip(1))
        {
            stage.may_fail = true;
        }
    }

    fn mark_shared_files(&mut self) {
        let mut affects_all = false;
        for line in self.steps.chunk_by_mut(|one, next| one.line == next.line) {
            // Whether a step runs depends on those before it in its line, so they stay together.
            let live = || line.iter().filter(|step| !step.dormant);
            affects_all |= live().any(Step::affects_all);
            let shares_files = affects_all || live().any(Step::mentions_temp);
            line.iter_mut()
                .for_each(|step| step.shares_files = shares_files);
        }
    }

    fn follow_folders(&mut self) {
        let mut folders = vec![Word::default()];
        for step in &mut self.steps {
            step.folder = folders.last().cloned().unwrap_or_default();
            if let Some(builtin) = step.builtin() {
                let Ok(()) =
                    builtin.apply(&mut folders, |word, _| Ok::<_, !>(word.below(&step.folder)));
            }
        }
    }

    /// The stages whose output the FileCheck of step `index` examines, through a pipe or a file.
    pub fn producers(&self, index: usize) -> &[Stage] {
        self.production(index).0
    }

    /// What that FileCheck gets of the last of them.
    pub fn examined_streams(&self, index: usize) -> Streams {
        self.production(index).1
    }

    fn production(&self, index: usize) -> (&[Stage], Streams) {
        let step = &self.steps[index];
        let writers_of = |file: &Word| {
            let file = file.below(&step.folder);
            self.steps[..=index]
                .iter()
                .rev()
                .find_map(|step| step.writers_of(&file))
        };
        if let Some(file) = step.checked_file() {
            return writers_of(&file).unwrap_or_default();
        }
        let feeders = step.feeders();
        let through_cat = match feeders {
            [cat] if cat.program.is("cat") && cat.args.len() == 1 => writers_of(&cat.args[0]),
            _ => None,
        };
        through_cat.unwrap_or_else(|| {
            (
                feeders,
                feeders.last().map(Stage::piped_streams).unwrap_or_default(),
            )
        })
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

    /// The first condition of a `REQUIRES` that does not hold.
    pub fn unmet_requirement(&self, has_feature: HasFeature<'_>) -> Option<String> {
        self.condition(Keyword::Requires, false, has_feature)
    }

    /// The first condition of an `UNSUPPORTED` that holds.
    pub fn unsupported_for(&self, has_feature: HasFeature<'_>) -> Option<String> {
        self.condition(Keyword::Unsupported, true, has_feature)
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
    ) -> Option<String> {
        let lists = self.conditions.iter().filter(|(kind, _)| *kind == keyword);
        let mut conditions = lists.flat_map(|(_, list)| list.split_str(","));
        conditions
            .find(|condition| condition::holds(condition, has_feature) == Ok(value))
            .map(|condition| to_string(condition.trim()))
    }
}

/// The steps of the RUN line with the index `line`.
fn steps_of(
    line: usize,
    command: &[u8],
    substitutions: &Substitutions,
    has_feature: HasFeature<'_>,
    inheritance: &mut Inheritance,
) -> Result<Vec<Step>, SyntaxError> {
    if command.ends_with(b"\\") {
        return Err(SyntaxError::Missing(
            "the continuation after a final backslash",
        ));
    }
    let has_branches = std::cell::Cell::new(false);
    let expand = |holds: Decide<'_>| shell::parse(&substitutions.apply(command, holds)?);
    let step = |pipeline: Pipeline, dormant| Step {
        line,
        stages: pipeline.stages,
        dormant,
        is_conditional: pipeline.is_conditional,
        keywords: pipeline.keywords,
        joint: pipeline.joint,
        shares_files: false,
        folder: Word::default(),
    };

    let live = expand(&|condition| {
        has_branches.set(true);
        condition::holds(condition, has_feature)
    })?;
    let mut steps: Vec<Step> = live
        .into_iter()
        .map(|pipeline| step(pipeline, false))
        .collect();
    if steps.iter().any(|step| hides_checker(&step.stages)) {
        return Err(SyntaxError::HiddenChecker);
    }
    // A line that checks nothing here may do so on another machine.
    if has_branches.get() && steps.iter().all(|step| step.checker().is_none()) {
        for is_taken in [true, false] {
            let pipelines = expand(&|_| Ok(is_taken)).unwrap_or_default();
            let others = pipelines.into_iter().map(|pipeline| step(pipeline, true));
            steps.extend(others.filter(|step| step.checker().is_some()));
        }
    }
    for stage in steps.iter_mut().flat_map(|step| &mut step.stages) {
        inheritance.pass_through(stage)?;
    }
    Ok(steps)
}

/// Whether FileCheck runs in the middle of a pipeline, or within another program's argument.
fn hides_checker(stages: &[Stage]) -> bool {
    let calls = |word: &Word| {
        word.segments().iter().any(
            |segment| matches!(segment, Segment::Text(text) if text.contains_str("FileCheck ") || text.contains_str("filecheck ")),
        )
    };
    stages.iter().rev().skip(1).any(Stage::is_checker)
        || stages.iter().flat_map(|stage| &stage.args).any(calls)
}
