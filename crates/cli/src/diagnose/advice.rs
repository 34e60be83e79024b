//! What is said of an error besides its message.

/// The default is for an error that concerns one test, which stays as it was.
#[derive(Default)]
pub(super) struct Advice {
    pub(super) notes: Vec<String>,
    pub(super) help: Option<String>,
    /// Whether the cause is the same for every test, so that none is named.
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
