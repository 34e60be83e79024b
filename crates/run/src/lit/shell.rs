//! lit's shell: words, quotes, pipes, redirections and sequences.

use bstr::ByteSlice;
use recheck_base::shell;
use recheck_base::tool::Trait;

use super::{
    Branches, Expect, Joint, Restriction, Segment, ShellKeyword, Sink, Stage, SyntaxError, Word,
};

/// A token, with its quotes and paths read.
enum Element {
    Word(Word),
    Operator(&'static str),
}

pub(super) struct Pipeline {
    pub(super) joint: Joint,
    pub(super) keywords: Vec<ShellKeyword>,
    pub(super) is_conditional: bool,
    pub(super) stages: Vec<Stage>,
}

/// What `export`, `umask` and `ulimit` have set for the rest of a script.
#[derive(Default)]
pub(super) struct Inheritance {
    env: Vec<(String, Option<Word>)>,
    restrictions: Vec<Restriction>,
}

impl Inheritance {
    /// Gives `stage` what has been set so far, and takes up what it sets.
    pub(super) fn pass_through(&mut self, stage: &mut Stage) -> Result<(), SyntaxError> {
        if !stage.clears_env {
            stage.env.splice(..0, self.env.iter().cloned());
        }
        stage.restrictions.clone_from(&self.restrictions);
        if stage.program.is("export") {
            let assignments = stage.args.iter().filter_map(assignment);
            self.env
                .extend(assignments.map(|(name, value)| (name, Some(value))));
        } else if stage.program.is("umask") || stage.program.is("ulimit") {
            let args: Vec<String> = stage.args.iter().map(Word::to_string).collect();
            let unsupported =
                || SyntaxError::Unsupported(format!("{} {}", stage.program, args.join(" ")));
            self.restrictions
                .push(restriction(&stage.program, &args).ok_or_else(unsupported)?);
        }
        Ok(())
    }
}

fn restriction(program: &Word, args: &[String]) -> Option<Restriction> {
    match args {
        [mask] if program.is("umask") => u32::from_str_radix(mask, 8).ok().map(Restriction::Umask),
        [option, value] if program.is("ulimit") => {
            // lit counts the size of a file in bytes, and a shell in blocks.
            let (letter, unit) = match option.as_str() {
                "-v" => ('v', 1),
                "-n" => ('n', 1),
                "-s" => ('s', 1),
                "-f" => ('f', 512),
                _ => return None,
            };
            let limit = match value.as_str() {
                "unlimited" => None,
                number => Some(number.parse::<u64>().ok()?.div_ceil(unit)),
            };
            Some(Restriction::Ulimit(letter, limit))
        }
        _ => None,
    }
}

/// The pipelines of one RUN line, in order.
pub(super) fn parse(command: &[u8]) -> Result<Vec<Pipeline>, SyntaxError> {
    let joint_of = |token: &Element| match token {
        Element::Operator(";") => Some(Joint::Always),
        Element::Operator("&&") => Some(Joint::OnSuccess),
        Element::Operator("||") => Some(Joint::OnFailure),
        _ => None,
    };
    let tokens = tokenize(command)?;
    let joints = std::iter::once(Joint::Always).chain(tokens.iter().filter_map(joint_of));
    let (mut pipelines, mut branches) = (Vec::new(), Branches::default());
    for (joint, mut tokens) in joints.zip(tokens.split(|token| joint_of(token).is_some())) {
        let mut keywords = Vec::new();
        while let [Element::Word(word), rest @ ..] = tokens
            && let Some(keyword) = ShellKeyword::of(word)?
        {
            branches.pass(keyword, true);
            keywords.push(keyword);
            tokens = rest;
        }
        let commands = tokens.split(|token| matches!(token, Element::Operator("|")));
        let stages = match (tokens, &keywords[..]) {
            ([], []) => continue,
            ([], _) => vec![Stage {
                program: ":".into(),
                ..Stage::default()
            }],
            _ => commands.map(stage).collect::<Result<_, _>>()?,
        };
        pipelines.push(Pipeline {
            joint,
            keywords,
            is_conditional: branches.is_within_if(),
            stages,
        });
    }
    if branches.is_within_if() {
        return Err(SyntaxError::Unclosed("an `if`"));
    }
    Ok(pipelines)
}

fn tokenize(command: &[u8]) -> Result<Vec<Element>, SyntaxError> {
    let read = |token: shell::Token<'_>| match token.operator {
        Some(operator) => Ok(Element::Operator(operator)),
        None => word(token.text).map(Element::Word),
    };
    shell::tokens(command).map(read).collect()
}

/// Takes the quotes from a word as it is written, and reads the paths in it.
fn word(mut rest: &[u8]) -> Result<Word, SyntaxError> {
    let mut word = Word::default();
    let mut quote = None;
    loop {
        rest = match (quote, rest) {
            (Some(_), []) => return Err(SyntaxError::Unclosed("a quote")),
            (None, []) => return Ok(word),
            (None, [opening @ (b'"' | b'\''), after @ ..]) => {
                quote = Some(*opening);
                after
            }
            (Some(opening), [closing, after @ ..]) if opening == *closing => {
                quote = None;
                after
            }
            (None, [wildcard @ (b'*' | b'?'), after @ ..]) => {
                word.push(Segment::Wildcard(*wildcard));
                after
            }
            (None, [b'\\', escaped @ ..]) => word.push_next(escaped)?,
            (Some(b'"'), [b'\\', b'"' | b'\\', ..]) => word.push_next(&rest[1..])?,
            _ => word.push_next(rest)?,
        };
    }
}

fn stage(tokens: &[Element]) -> Result<Stage, SyntaxError> {
    let mut stage = Stage::default();
    let mut words = Vec::new();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match *token {
            Element::Word(ref word) => words.push(word.clone()),
            Element::Operator(operator @ ("&" | "<<" | "<&")) => {
                return Err(SyntaxError::Unsupported(operator.into()));
            }
            Element::Operator(operator) => match tokens.next() {
                Some(Element::Word(target)) => redirect(&mut stage, operator, target)?,
                _ => return Err(SyntaxError::Missing("the file of a redirection")),
            },
        }
    }

    let (program, args) = strip_wrappers(&mut stage, &words)
        .split_first()
        .ok_or(SyntaxError::Missing("a command"))?;
    let name = program.tool_name();
    let takes_text = name.tool().has(Trait::TakesPercentSigns);
    let mut checked_args = args.iter().filter(|_| !takes_text);
    let unknown = program
        .leftover_in_program()
        .or_else(|| checked_args.find_map(Word::leftover_in_argument));
    if let Some(unknown) = unknown {
        return Err(SyntaxError::UnknownSubstitution(unknown));
    }
    Ok(Stage {
        spelling: (name != *program).then(|| program.clone()),
        program: name,
        args: args.to_vec(),
        ..stage
    })
}

fn redirect(stage: &mut Stage, operator: &str, target: &Word) -> Result<(), SyntaxError> {
    let file = || match target {
        _ if target.is("/dev/null") => Sink::Null,
        _ if operator.ends_with(">>") => Sink::Append(target.clone()),
        _ => Sink::Replace(target.clone()),
    };
    match operator.trim_start_matches('1') {
        "<" => stage.stdin = Some(target.clone()),
        ">" | ">>" => stage.stdout = file(),
        "2>" | "2>>" => stage.stderr = file(),
        "2>&" if target.is("1") => stage.stderr = stage.stdout.clone(),
        ">&" if target.is("2") => stage.stdout = stage.stderr.clone(),
        "&>" | ">&" => (stage.stdout, stage.stderr) = (file(), file()),
        _ => return Err(SyntaxError::Unsupported(format!("{operator}{target}"))),
    }
    Ok(())
}

/// Folds leading `not`, `!` and `env` commands into `stage`, and returns the command that they wrap.
fn strip_wrappers<'w>(stage: &mut Stage, mut words: &'w [Word]) -> &'w [Word] {
    let mut in_env = false;
    loop {
        words = match words {
            [not, crash, rest @ ..] if not.tool_name().is("not") && crash.is("--crash") => {
                stage.expect = Expect::Crash;
                rest
            }
            [not, rest @ ..] if not.tool_name().is("not") || not.is("!") => {
                stage.expect = match stage.expect {
                    Expect::Success if not.is("!") => Expect::FailureOrCrash,
                    Expect::Success => Expect::Failure,
                    _ => Expect::Success,
                };
                rest
            }
            [env, rest @ ..] if env.tool_name().is("env") && !rest.is_empty() => {
                in_env = true;
                rest
            }
            [ignore, rest @ ..] if in_env && ignore.is("-i") => {
                stage.clears_env = true;
                stage.env.clear();
                rest
            }
            [unset, name, rest @ ..] if in_env && unset.is("-u") => {
                stage.env.push((name.to_string(), None));
                rest
            }
            [word, rest @ ..] if in_env && let Some((name, value)) = assignment(word) => {
                stage.env.push((name, Some(value)));
                rest
            }
            _ => return words,
        };
    }
}

/// The two sides of `NAME=value`.
fn assignment(word: &Word) -> Option<(String, Word)> {
    let Segment::Text(text) = word.segments().first()? else {
        return None;
    };
    let equals = text.find_byte(b'=')?;
    Some((
        text[..equals].to_str_lossy().into_owned(),
        word.strip_prefix(&text[..=equals])?,
    ))
}
