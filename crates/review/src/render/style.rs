//! The colours of the terminal.

use anstyle::{AnsiColor, Style};

/// Bold text.
pub const BOLD: Style = Style::new().bold();
/// Red text.
pub const RED: Style = AnsiColor::Red.on_default();
/// Green text.
pub const GREEN: Style = AnsiColor::Green.on_default();
/// Yellow text.
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
/// Cyan text.
pub const CYAN: Style = AnsiColor::Cyan.on_default();
