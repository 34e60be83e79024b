//! Prints messages in the chosen format, around a progress bar.

mod github;
mod text;

use std::io::{self, IsTerminal, Write};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::OutputFormat;
use crate::message::Message;

/// A rendered message. Results go to stdout, and talk about them to stderr.
enum Rendered {
    Out(Vec<u8>),
    Err(String),
}

pub(crate) struct Reporter {
    format: OutputFormat,
    progress: ProgressBar,
    /// Patches must reach a pipe byte for byte, so stdout is coloured here rather than stripped later.
    is_coloured: bool,
    /// The first failure to write to stdout.
    failure: Option<io::Error>,
}

impl Reporter {
    pub(crate) fn new(format: OutputFormat, test_count: usize) -> Self {
        let is_watched =
            format == OutputFormat::Text && test_count > 1 && io::stderr().is_terminal();
        let style = || {
            ProgressStyle::with_template("{wide_bar:.cyan/dim} {pos}/{len} tests, {elapsed}")
                .map(|style| style.progress_chars("━━─"))
        };
        let progress = match is_watched.then(style) {
            Some(Ok(style)) => ProgressBar::new(test_count as u64).with_style(style),
            _ => ProgressBar::hidden(),
        };
        let is_coloured = crate::style::is_stdout_coloured();
        Self {
            format,
            progress,
            is_coloured,
            failure: None,
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.failure.is_some()
    }

    pub(crate) fn advance(&self) {
        self.progress.inc(1);
    }

    pub(crate) fn end_progress(&self) {
        self.progress.finish_and_clear();
    }

    pub(crate) fn report(&mut self, message: Message) {
        let message = &message.clipped();
        let rendered = match self.format {
            OutputFormat::Json => Rendered::Out(
                [
                    serde_json::to_vec(message).unwrap_or_default(),
                    b"\n".into(),
                ]
                .concat(),
            ),
            OutputFormat::Github if let Some(annotation) = github::render(message) => {
                Rendered::Out(annotation.into())
            }
            OutputFormat::Github | OutputFormat::Text => text::render(message, self.is_coloured),
        };
        let progress = self.progress.clone();
        let print = || match rendered {
            Rendered::Out(bytes) if self.failure.is_none() => {
                self.failure = io::stdout().write_all(&bytes).err()
            }
            Rendered::Err(text)
                if self.failure.is_none() || matches!(message, Message::Error(_)) =>
            {
                print_to_stderr(&text)
            }
            _ => {}
        };
        progress.suspend(print);
    }

    /// A closed pipe is the reader's choice, but any other lost output is an error.
    pub(crate) fn finish(self) -> anyhow::Result<()> {
        let failure = self
            .failure
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        failure
            .map_or(Ok(()), Err)
            .context("cannot print the report")
    }
}

/// Prints an error that concerns no line of a test.
pub(crate) fn error(message: &str) {
    if let Rendered::Err(text) = text::render(&Message::error(message).clipped(), false) {
        print_to_stderr(&text);
    }
}

fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(text.as_bytes());
}
