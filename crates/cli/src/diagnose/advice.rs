//! The `note:` and `help:` lines that are printed below an error message.

/// The notes and help for one error. The default has neither, and attributes the error to a single test.
#[derive(Default)]
pub(super) struct Advice {
    pub(super) notes: Vec<String>,
    pub(super) help: Option<String>,
    /// Whether the cause is not specific to one test, such as a missing tool, so no test's path is printed.
    pub(super) is_general: bool,
}

impl Advice {
    pub(super) fn help(help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..Self::default()
        }
    }

    pub(super) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(super) fn general(self) -> Self {
        Self {
            is_general: true,
            ..self
        }
    }
}
