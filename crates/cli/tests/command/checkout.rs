//! Checkouts, builds and lit's configuration.
