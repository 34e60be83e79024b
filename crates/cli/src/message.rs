//! Everything that the command has to say. Each output format is a way to print these.

use itertools::Itertools;
use recheck_base::wording::clip;
use serde::Serialize;

use crate::stat::Stat;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Message {
    Command {
        path: String,
        command: String,
    },
    Updated {
        path: String,
    },
    Stale {
        path: String,
        /// Whether lit fails the test as it is. Only `-v` finds that out.
        #[serde(skip_serializing_if = "Option::is_none")]
        fails: Option<bool>,
    },
    Unchanged {
        path: String,
    },
    Skipped {
        path: String,
        reason: String,
        /// What would get the test regenerated.
        help: Option<String>,
    },
    Diff {
        path: String,
        #[serde(serialize_with = "lossy")]
        patch: Vec<u8>,
    },
    /// The text of a test that came from standard input.
    #[serde(skip)]
    Text(Vec<u8>),
    Warning(Diagnostic),
    Error(Diagnostic),
    Stat(Stat),
    /// Something to know that concerns no one test.
    Note {
        message: String,
    },
    Summary(Summary),
}

/// A line of a message is cut to this many characters.
const MAX_LINE_WIDTH: usize = 4000;

impl Message {
    /// An error that concerns no test in particular.
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self::Error(Diagnostic {
            message: message.into(),
            ..Diagnostic::default()
        })
    }
    /// The message with any overlong line cut short, as it may quote a test, a log or a tool.
    pub(crate) fn clipped(mut self) -> Self {
        let texts: Vec<&mut String> = match &mut self {
            Self::Warning(diagnostic) | Self::Error(diagnostic) => {
                let Diagnostic {
                    message,
                    path,
                    source,
                    output,
                    notes,
                    help,
                    ..
                } = diagnostic;
                let optional = [path, source, output, help].into_iter().flatten();
                optional.chain(notes).chain([message]).collect()
            }
            Self::Skipped { path, reason, help } => {
                [path, reason].into_iter().chain(help).collect()
            }
            _ => Vec::new(),
        };
        for text in texts.into_iter().filter(|text| text.len() > MAX_LINE_WIDTH) {
            *text = text
                .lines()
                .map(|line| clip(line, MAX_LINE_WIDTH))
                .join("\n");
        }
        self
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Diagnostic {
    pub(crate) message: String,
    /// Absent when the cause is the same for every test, such as a missing tool.
    pub(crate) path: Option<String>,
    pub(crate) line: Option<usize>,
    /// The text of that line.
    pub(crate) source: Option<String>,
    /// What a tool printed.
    pub(crate) output: Option<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) help: Option<String>,
    /// The other tests of which the same is said. Only text gathers them.
    #[serde(skip)]
    pub(crate) others: Vec<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Summary {
    pub(crate) updated: usize,
    pub(crate) stale: usize,
    pub(crate) unchanged: usize,
    pub(crate) skipped: usize,
    pub(crate) failed: usize,
    pub(crate) tools: std::collections::BTreeSet<String>,
}

impl Summary {
    pub(crate) fn count(&mut self, message: &Message) {
        match message {
            Message::Updated { .. } => self.updated += 1,
            Message::Stale { .. } => self.stale += 1,
            Message::Unchanged { .. } => self.unchanged += 1,
            Message::Skipped { .. } => self.skipped += 1,
            Message::Error(_) => self.failed += 1,
            _ => {}
        }
    }
}

fn lossy<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}
