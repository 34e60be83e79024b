//! lit's shell: words, quotes, pipes, redirections and sequences.

use bstr::ByteSlice;

use super::{Expect, Part, Sink, Stage, SyntaxError, Word};

/// Longer operators come before those that they start with.
const OPERATORS: &[&str] = &[
    "||", "&&", "&>", "|", "&", ";", "<<", "<&", "<", ">>", ">&", ">", "1>>", "1>&", "1>", "2>>",
    "2>&", "2>",
];

enum Token {
    Word(Word),
    Operator(&'static str),
}

/// The pipelines of one RUN line, in order.
pub(super) fn parse(command: &[u8]) -> Result<Vec<Vec<Stage>>, SyntaxError> {
    let tokens = tokenize(command)?;
    tokens
        .split(|token| matches!(token, Token::Operator("&&" | ";")))
        .filter(|pipeline| !pipeline.is_empty())
        .map(|pipeline| {
            pipeline
                .split(|token| matches!(token, Token::Operator("|")))
                .map(stage)
                .collect()
        })
        .collect()
}

fn tokenize(mut rest: &[u8]) -> Result<Vec<Token>, SyntaxError> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return Ok(tokens);
        }
        tokens.push(
            match OPERATORS
                .iter()
                .find(|operator| rest.starts_with_str(operator))
            {
                Some(operator) => {
                    rest = &rest[operator.len()..];
                    Token::Operator(operator)
                }
                None => Token::Word(word(&mut rest)?),
            },
        );
    }
}

fn word(rest: &mut &[u8]) -> Result<Word, SyntaxError> {
    let mut word = Word::default();
    let mut quote = None;
    loop {
        *rest = match (quote, *rest) {
            (Some(_), []) => return Err(SyntaxError::Unclosed("a quote")),
            (None, [] | [b' ' | b'\t'..=b'\r' | b'|' | b'&' | b';' | b'<' | b'>', ..]) => {
                return Ok(word);
            }
            (None, [opening @ (b'"' | b'\''), after @ ..]) => {
                quote = Some(*opening);
                after
            }
            (Some(opening), [closing, after @ ..]) if opening == *closing => {
                quote = None;
                after
            }
            (None, [wildcard @ (b'*' | b'?'), after @ ..]) => {
                word.push(Part::Wildcard(*wildcard));
                after
            }
            (None, [b'\\', escaped @ ..]) => word.push_next(escaped),
            (Some(b'"'), [b'\\', b'"' | b'\\', ..]) => word.push_next(&rest[1..]),
            _ => word.push_next(rest),
        };
    }
}

fn stage(tokens: &[Token]) -> Result<Stage, SyntaxError> {
    let mut stage = Stage::default();
    let mut words = Vec::new();
    let mut tokens = tokens.iter();
    while let Some(token) = tokens.next() {
        match *token {
            Token::Word(ref word) => words.push(word.clone()),
            Token::Operator(operator @ ("||" | "&" | "<<" | "<&")) => {
                return Err(SyntaxError::Unsupported(operator.into()));
            }
            Token::Operator(operator) => match tokens.next() {
                Some(Token::Word(target)) => redirect(&mut stage, operator, target)?,
                _ => return Err(SyntaxError::Missing("the file of a redirection")),
            },
        }
    }

    let (program, args) = strip_wrappers(&mut stage, &words)
        .split_first()
        .ok_or(SyntaxError::Missing("a command"))?;
    // lit would read `%toy` as `%t` and `oy`, but no such program exists.
    let is_unknown = match program.parts() {
        [Part::Text(name), ..] => name.starts_with(b"%"),
        [_, Part::Text(rest), ..] => rest.first().is_some_and(u8::is_ascii_alphabetic),
        _ => false,
    };
    if is_unknown {
        return Err(SyntaxError::UnknownSubstitution(program.to_string()));
    }
    Ok(Stage {
        program: program.clone(),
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

/// Folds leading `not` and `env` commands into `stage`, and returns the command that they wrap.
fn strip_wrappers<'w>(stage: &mut Stage, mut words: &'w [Word]) -> &'w [Word] {
    let mut in_env = false;
    loop {
        words = match words {
            [not, crash, rest @ ..] if not.is("not") && crash.is("--crash") => {
                stage.expect = Expect::Crash;
                rest
            }
            [not, rest @ ..] if not.is("not") => {
                stage.expect = if stage.expect == Expect::Success {
                    Expect::Failure
                } else {
                    Expect::Success
                };
                rest
            }
            [env, rest @ ..] if env.is("env") && !rest.is_empty() => {
                in_env = true;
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
pub(super) fn assignment(word: &Word) -> Option<(String, Word)> {
    let Part::Text(text) = word.parts().first()? else {
        return None;
    };
    let equals = text.find_byte(b'=')?;
    Some((
        text[..equals].to_str_lossy().into_owned(),
        word.strip_prefix(&text[..=equals])?,
    ))
}
