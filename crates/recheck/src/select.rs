//! Chooses tests by what lit or git says of them.
//!
//! A [`WorkTree`] lists git's [`Changes`], and a [`Record`] the failures of lit's last run. A [`Listing`]
//! reads each [`TestName`] from a log. Of all those files, only the ones that pass
//! [`is_generated`] should be regenerated: a hand-written test that fails has something to say.

mod changes;
mod listing;
mod name;
mod times;

use std::path::Path;

use recheck_run::Suite;

use crate::{Error, Regenerator};

pub use crate::walk::is_generated;
pub use changes::{Changes, WorkTree};
pub use listing::{Entry, Listing};
pub use name::TestName;
pub use times::Record;

/// The suites of the build that serves the absolute `folder`, and any other that is in or around it.
///
/// # Errors
///
/// Fails if the checkout has several builds, and nothing says which to use.
pub fn suites(recheck: &Regenerator, folder: &Path) -> Result<Vec<Suite>, Error> {
    let suites = recheck.workspace.projects.suites_near(folder);
    suites.map_err(|kind| Error::new(folder, None, kind))
}

/// The suite that holds the absolute `folder`. This loads no other.
///
/// # Errors
///
/// Fails as [`suites`] does, or if the suite's configuration does not load.
pub fn suite_of(recheck: &Regenerator, folder: &Path) -> Result<Option<Suite>, Error> {
    let suite = recheck.workspace.projects.suite_of(folder);
    suite.map_err(|kind| Error::new(folder, None, kind))
}
