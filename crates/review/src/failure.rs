//! What the new compiler breaks.

/// Something in a test that works with the old tools, and fails with the new.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// A hand-written check.
    Check {
        /// The number of its line.
        line: usize,
        /// Its line.
        text: String,
        /// The index, among [`Comparison::changes`](crate::Comparison::changes), of the change that it is about.
        change: Option<usize>,
    },
    /// A command, which may have crashed.
    Command {
        /// The number of its RUN line.
        line: usize,
        /// The command, as it can be pasted into a shell.
        command: String,
        /// How it ended.
        message: String,
    },
}
