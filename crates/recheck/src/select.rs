//! Chooses tests by what lit or git says of them.
//!
//! [`Regenerator::select`] turns a [`Selection`] into a list of tests. Of the files that lit or git lists, it
//! takes only the generated ones: a hand-written test that fails has caught something.
//!
//! Its parts can be used alone. A [`WorkTree`] lists git's [`Changes`], and a [`Record`] the failures of
//! lit's last run. A [`Listing`] reads each [`TestName`] from a log.

mod changes;
mod listing;
mod name;
mod picker;
mod selection;
mod spelling;

use std::path::Path;

use recheck_run::Suite;

use crate::{Error, Regenerator};

pub use crate::files::read::is_generated;
pub use crate::git::top_of_repository;
pub use crate::lit_record::Record;
pub use crate::selected_test::{Origin, SelectedTest};
pub use crate::walk::Sought;
pub use changes::{Changes, WorkTree};
pub use listing::{Entry, Listing};
pub use name::TestName;
pub use selection::{LeftOut, Notice, SelectError, Selected, Selection, Source};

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
