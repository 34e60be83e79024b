//! Whatever an old test caught, the regenerated one catches.
