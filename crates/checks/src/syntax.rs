//! How a test is written: its lines, check lines, headers, RUN lines and functions.

pub mod align;
pub mod check_line;
pub mod checks;
pub(crate) mod command;
pub(crate) mod edits;
pub mod header;
pub mod label;
pub mod layout;
pub mod outline;
pub mod pattern;
pub mod source;
pub mod test;
pub(crate) mod text;
