//! Runs a test's commands in parallel, starting with those that took longest last time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Session, TestFile};
use crate::cache::Key;

/// If all commands are quicker than this, their order does not matter, or they came from the cache.
const WORTH_RECORDING: Duration = Duration::from_millis(500);

impl Session<'_> {
    /// The results of `run` for each of the `steps`, in any order.
    pub(super) fn longest_first<T: Send>(
        &self,
        test: &TestFile,
        mut steps: Vec<usize>,
        run: impl Fn(usize) -> T + Sync,
    ) -> Vec<T> {
        let cache = self.context.cache.filter(|_| steps.len() > 1);
        let key = Key::of(&("times of steps", test.path()));
        let mut times: HashMap<usize, Duration> =
            cache.and_then(|cache| cache.get(key)).unwrap_or_default();
        steps.sort_by_key(|step| std::cmp::Reverse(times.get(step)));

        // Threads steal jobs in any order, so each job takes whichever step is next.
        let next = AtomicUsize::new(0);
        let run_next = |_| {
            let (step, start) = (steps[next.fetch_add(1, Ordering::Relaxed)], Instant::now());
            (run(step), (step, start.elapsed()))
        };
        let jobs = (0..steps.len()).into_par_iter().with_max_len(1);
        let (results, taken): (Vec<_>, Vec<_>) = jobs.map(run_next).unzip();
        if let Some(cache) = cache
            && taken.iter().any(|(_, time)| *time > WORTH_RECORDING)
        {
            times.extend(taken);
            cache.put(key, &times);
        }
        results
    }
}
