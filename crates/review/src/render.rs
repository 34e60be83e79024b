//! Prints a [`Report`] as text, Markdown, HTML or JSON.
//!
//! A [`Digest`] words the report and lists its sections once. Each format then lays those out.

mod digest;
mod excerpt;
mod findings;
mod html;
mod json;
mod markdown;
pub mod style;
mod text;

pub use digest::Digest;

#[cfg(doc)]
use crate::Report;

impl Digest<'_> {
    /// The report for a terminal, with ANSI styles. Its lists are cut short unless it `shows_all`.
    pub fn text(&self, shows_all: bool) -> String {
        text::report(self, shows_all)
    }

    /// The start of [`Self::text`]: the totals, the lost coverage and the outliers.
    pub fn summary(&self) -> String {
        text::summary(self)
    }

    /// Every change of the group with this number or, for 0, of no group, with ANSI styles.
    pub fn group(&self, number: usize) -> Option<String> {
        text::group(self, number)
    }

    /// The report as a comment on a pull request.
    pub fn markdown(&self) -> String {
        markdown::report(self)
    }

    /// The report as one page that makes no request.
    ///
    /// # Errors
    ///
    /// Fails if the changes cannot be written as JSON.
    pub fn html(&self) -> serde_json::Result<String> {
        html::report(self)
    }

    /// The report as one JSON object a line.
    ///
    /// # Errors
    ///
    /// Fails if a record cannot be written as JSON.
    pub fn json(&self) -> serde_json::Result<String> {
        json::report(self)
    }
}
