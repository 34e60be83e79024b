//! What is to be done for a test, decided before any tool runs.

use crate::header::{self, Header};
use crate::options::{NEW_FILE_VERSION, Opt};
use crate::roles::{self, Role};
use crate::source::{self, Line};
use crate::{Error, Generator, Options, Run, Skip, Target, asm};

/// How the generator is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Choice {
    /// By the header, or without one by the RUN lines.
    #[default]
    Automatic,
    /// This one. A test whose header names another is skipped.
    Only(Generator),
    /// This one, whatever the header says.
    Force(Generator),
}

/// What the caller asks for, as opposed to what a test's header says.
#[derive(Clone, Debug, Default, Hash)]
pub struct Request {
    /// The generator.
    pub generator: Choice,
    /// Options, over which those in the header win.
    pub options: Options,
    /// Whether to skip tests that have no header.
    pub generated_only: bool,
    /// More assembly targets, which are tried before the built-in ones.
    pub targets: Vec<Target>,
}

/// The work of one generator.
pub(crate) struct Part {
    pub(crate) generator: Generator,
    pub(crate) options: Options,
    /// The function asked for by the caller, which the header does not record.
    pub(crate) function: Option<String>,
    /// The role of each run.
    pub(crate) roles: Vec<Role>,
    /// Its header's place among the first lines, if it has one.
    pub(crate) header: Option<usize>,
}

/// A test, with its generators and their options.
pub struct Plan<'a> {
    pub(crate) extension: &'a str,
    pub(crate) text: &'a [u8],
    pub(crate) lines: Vec<Line<'a>>,
    pub(crate) headers: Vec<Header<'a>>,
    pub(crate) runs: &'a [Run],
    /// The prefixes of each run.
    pub(crate) prefixes: Vec<Vec<String>>,
    pub(crate) parts: Vec<Part>,
    pub(crate) request: &'a Request,
}

impl Request {
    /// Tells from the first line alone whether a test is to be skipped.
    ///
    /// # Errors
    ///
    /// Fails with the reason to skip it.
    pub fn admits(&self, first_line: &[u8]) -> Result<(), Skip> {
        match Header::parse(Line { number: 1, text: first_line }) {
            _ if header::forbids_generating(first_line) => Err(Skip::Forbidden),
            None if self.generated_only => Err(Skip::HandWritten),
            Some(header) if header.generator().is_none() && !matches!(self.generator, Choice::Force(_)) => {
                Err(Skip::OtherScript(header.script()))
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Plan<'a> {
    /// Reads a test whose file name has this `extension`, such as `ll`.
    ///
    /// # Errors
    ///
    /// Fails if the test is to be skipped, has bad options, or has no RUN line to generate from.
    pub fn new(
        extension: &'a str,
        text: &'a [u8],
        runs: &'a [Run],
        request: &'a Request,
    ) -> Result<Self, Error> {
        let lines = source::lines(text);
        request.admits(lines.first().map_or(b"", |line| line.text))?;
        if text.contains(&b'\r') && !text.contains(&b'\n') {
            return Err(Error::CarriageReturns);
        }
        let mut headers: Vec<Header<'_>> = Vec::new();
        for header in lines.iter().map_while(|&line| Header::parse(line)) {
            let is_known = |generator| headers.iter().any(|known| known.generator() == Some(generator));
            if !headers.is_empty() && header.generator().is_none_or(is_known) {
                break;
            }
            headers.push(header);
        }

        let named = || {
            headers.iter().enumerate().filter_map(|(index, header)| Some((header.generator()?, Some(index))))
        };
        let own = |wanted| named().find(|&(generator, _)| generator == wanted);
        let chosen = match (request.generator, headers.first()) {
            (Choice::Automatic, None) => {
                vec![(roles::detect(text, runs).ok_or(Error::NoRunLine(None))?, None)]
            }
            (Choice::Automatic, Some(_)) => named().collect(),
            (Choice::Only(generator) | Choice::Force(generator), None) => vec![(generator, None)],
            (Choice::Only(generator), Some(first)) => {
                vec![own(generator).ok_or(Skip::OtherScript(first.script()))?]
            }
            (Choice::Force(generator), Some(_)) => vec![own(generator).unwrap_or((generator, Some(0)))],
        };

        let prefixes = runs.iter().map(Run::prefixes).collect();
        let mut plan = Self { extension, text, lines, headers, runs, prefixes, parts: Vec::new(), request };
        plan.parts = chosen
            .into_iter()
            .map(|(generator, header)| plan.part(generator, header))
            .collect::<Result<_, _>>()?;
        if plan.request.generator == Choice::Automatic && plan.is_for_any_target() {
            return Err(Skip::AnyTarget.into());
        }
        Ok(plan)
    }

    fn is_for_any_target(&self) -> bool {
        let names_target =
            |run: &Run| run.stages.iter().any(|stage| stage.has(&["mtriple", "triple", "march"]));
        self.is_conversion()
            && self.parts[0].generator == Generator::Mir
            && !self.runs.iter().all(names_target)
            && self.lines.iter().all(|line| asm::target_triple(line.text).is_none())
            && self.unused_prefixes().is_empty()
    }

    fn part(&self, generator: Generator, header: Option<usize>) -> Result<Part, Error> {
        let asked = self.request.options.only(|opt| opt != Opt::Function);
        let options = match header.map(|index| self.headers[index]) {
            Some(header) => {
                let author = header.generator().unwrap_or(generator);
                asked.then(&Options::in_line(author, header.line.text, header.line.number)?)
            }
            None => Options::with_version(NEW_FILE_VERSION).then(&asked),
        };
        let options = options.for_generator(generator);
        let function = self
            .request
            .options
            .value(Opt::Function)
            .filter(|_| !options.has(Opt::Function))
            .map(String::from);

        if function.is_some() && matches!(generator, Generator::Cc | Generator::Mc | Generator::Mca) {
            let message = "`--function` is for tests of llc and opt; Clang's take `--functions`".into();
            return Err(Error::Options { line: None, message });
        }
        let tool = options.value(Opt::Tool).unwrap_or(generator.tool());
        let roles: Vec<Role> =
            self.runs.iter().map(|run| roles::role(self.text, run, generator, tool)).collect();
        // Parity: a test that has a header is tidied even if no RUN line is of its kind.
        if roles.iter().all(|&role| role == Role::Foreign)
            && (header.is_none() || self.request.generator == Choice::Force(generator))
        {
            return Err(Error::NoRunLine(Some(generator)));
        }
        Ok(Part { generator, options, function, roles, header })
    }

    /// Each generator that will run, with its options.
    pub fn generators(&self) -> impl Iterator<Item = (Generator, &Options)> {
        self.parts.iter().map(|part| (part.generator, &part.options))
    }

    /// The program whose output the first generator checks.
    pub fn tool(&self) -> &str {
        let part = &self.parts[0];
        let is_called = |tool: &&str| self.runs.iter().any(|run| run.stage(tool).is_some());
        part.options.value(Opt::Tool).filter(is_called).unwrap_or(part.generator.tool())
    }

    /// Whether the test is getting generated checks for the first time.
    pub fn is_conversion(&self) -> bool {
        self.headers.is_empty()
    }

    /// Whether one of `prefixes` belongs to a run that checks may be generated from.
    pub fn manages_any(&self, prefixes: &[String]) -> bool {
        let is_taken = |run: &usize| self.parts.iter().any(|part| part.roles[*run] != Role::Foreign);
        (0..self.runs.len())
            .filter(is_taken)
            .any(|run| self.prefixes[run].iter().any(|prefix| prefixes.contains(prefix)))
    }
}
