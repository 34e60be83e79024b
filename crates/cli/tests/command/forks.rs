//! Releases, forks and declared generators.
