//! How a test is written: its lines, check lines, headers, RUN lines and functions.

pub(crate) mod align;
pub(crate) mod check_line;
pub(crate) mod checks;
pub(crate) mod command;
pub(crate) mod edits;
pub(crate) mod header;
pub(crate) mod label;
pub(crate) mod layout;
pub(crate) mod outline;
pub(crate) mod pattern;
pub(crate) mod scan;
pub(crate) mod source;
pub(crate) mod test;
pub(crate) mod text;
