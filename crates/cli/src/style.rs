//! How text reaches a terminal.

pub(crate) use recheck::review::render::style::{BOLD, CYAN, GREEN, RED, YELLOW};

pub(crate) fn is_stdout_coloured() -> bool {
    anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never
}

/// `text` without its ANSI styles, unless stdout shows them.
pub(crate) fn for_stdout(text: String) -> String {
    if is_stdout_coloured() {
        text
    } else {
        anstream::adapter::strip_str(&text).to_string()
    }
}
