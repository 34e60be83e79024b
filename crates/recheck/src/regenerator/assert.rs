//! An assertion for `cargo test`.

use std::path::Path;

use recheck_base::lock;

use super::Regenerator;
use crate::Error;
use crate::system::variable;

/// Asserts that a test, or every generated test in a folder, is up to date.
///
/// With `RECHECK_UPDATE=1` in the environment, it rewrites stale tests instead.
///
/// ```no_run
/// recheck::assert_up_to_date("tests/codegen");
/// ```
///
/// # Panics
///
/// Panics with the diff of each stale test, or with the errors.
#[track_caller]
pub fn assert_up_to_date(path: impl AsRef<Path>) {
    match Regenerator::builder().build() {
        Ok(recheck) => recheck.assert_up_to_date(path),
        Err(error) => panic!("{error}"),
    }
}

impl Regenerator {
    /// As [`assert_up_to_date`], with these settings.
    ///
    /// # Panics
    ///
    /// Panics with the diff of each stale test, or with the errors.
    #[track_caller]
    pub fn assert_up_to_date(&self, path: impl AsRef<Path>) {
        let path = path.as_ref();
        let tests = match if path.is_dir() {
            self.find_tests(path)
        } else {
            Ok(vec![path.into()])
        } {
            Ok(tests) => tests,
            Err(error) => panic!("{error}"),
        };
        assert!(
            !tests.is_empty(),
            "{} holds no generated test",
            path.display()
        );

        let updates = variable("RECHECK_UPDATE").is_some_and(|value| value != "0");
        let describe = |error: Error| {
            format!(
                "{error}\n{}",
                error
                    .failure()
                    .map_or_default(|failure| failure.message.as_str())
            )
        };
        let problems = std::sync::Mutex::new(vec![String::new(); tests.len()]);
        self.regenerate_all(&tests, |index, result| {
            lock(&problems)[index] = match result {
                Ok(outcome) if updates => outcome.write().err().map(describe).unwrap_or_default(),
                Ok(outcome) => outcome.diff().to_string(),
                Err(error) => describe(error),
            };
        });
        let problems = lock(&problems).concat();
        assert!(
            problems.is_empty(),
            "checks are not up to date; RECHECK_UPDATE=1 rewrites them\n{problems}"
        );
    }
}
