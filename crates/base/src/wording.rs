//! Names and numbers in messages.

/// `text` with its control characters escaped, so that it cannot start a line or steer the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `thing`, in the plural unless there is one.
pub fn noun(how_many: usize, thing: &str) -> String {
    format!("{thing}{}", if how_many == 1 { "" } else { "s" })
}

/// A number and its noun, as in `1,024 tests`.
pub fn count(how_many: usize, thing: &str) -> String {
    format!("{} {}", number(how_many), noun(how_many, thing))
}

/// The number with commas between the thousands.
pub fn number(value: impl ToString) -> String {
    let mut digits = value.to_string();
    let start = usize::from(digits.starts_with('-'));
    for at in (start + 1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// At most `width` characters of the text.
pub fn clip(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some(_) => text.chars().take(width - 1).chain(['…']).collect(),
        None => text.into(),
    }
}
