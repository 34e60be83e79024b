//! Decides in which order to start tests, so that a run on many cores does not end with one busy.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use itertools::Itertools;
use recheck_base::lock;
use recheck_run::{Effort, Key};

use crate::files::read::is_generated;
use crate::lit_record::Record;
use crate::project::Projects;

/// Short tests are reordered only within groups of this many, so that results still come roughly in order.
const WINDOW: usize = 1024;

/// About what llc takes for a byte of a test, for a test that has never been timed.
const SECONDS_PER_BYTE: f32 = 2e-6;

/// How much longer than the best possible schedule one test may take, before it gets another thread.
const SLACK: f32 = 1.05;

/// The efforts of the tests in one folder, by their names. One entry of the cache holds them all.
type Efforts = HashMap<OsString, Effort>;

/// What a thread is to do next. Each variant has the index of a test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Turn {
    Start(usize),
    /// Run some commands of this test, which another thread has just started.
    Help(usize),
}

/// The efforts of the tests that have run, until they are stored.
#[derive(Default)]
pub(crate) struct Timings(Mutex<HashMap<PathBuf, Efforts>>);

fn key(folder: &Path) -> Key {
    Key::of(&("efforts", folder))
}

fn stored(projects: &Projects, folder: &Path) -> Efforts {
    projects
        .cache
        .as_ref()
        .and_then(|cache| cache.get(key(folder)))
        .unwrap_or_default()
}

impl Timings {
    /// Takes in the effort of the test at the real, absolute `path`, unless its tool has not run.
    pub(crate) fn add(&self, path: &Path, effort: Effort) {
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name())
            && effort.total > 0.0
        {
            lock(&self.0)
                .entry(folder.into())
                .or_default()
                .insert(name.into(), effort);
        }
    }

    pub(crate) fn store(&self, projects: &Projects) {
        for (folder, new) in std::mem::take(&mut *lock(&self.0)) {
            if let Some(cache) = &projects.cache {
                let mut efforts = stored(projects, &folder);
                efforts.extend(new);
                cache.put(key(&folder), &efforts);
            }
        }
    }
}

/// What to expect of each test: what it took last time, or else what it took lit, or else a guess from its size.
pub(crate) fn expected_efforts(projects: &Projects, paths: &[impl AsRef<Path>]) -> Vec<Effort> {
    let real_folder = |path: &Path| {
        std::path::absolute(path)
            .ok()?
            .parent()?
            .canonicalize()
            .ok()
    };
    let (mut times_of_lit, mut asked) = (HashMap::new(), Vec::new());
    let mut time_of_lit = |folder: &Path, name: &OsStr| {
        if !asked.iter().any(|root| folder.starts_with(root)) {
            let suite = projects.suite_of(folder).ok().flatten();
            let record = suite.as_ref().and_then(|suite| Record::read(suite).ok()?);
            times_of_lit.extend(record.iter().flat_map(Record::times));
            asked.push(suite.map_or(folder.into(), |suite| suite.source_root));
        }
        times_of_lit.get(&folder.join(name)).copied()
    };
    let mut folders = HashMap::new();
    let expected = |path: &Path| {
        let (folder, efforts): &mut (PathBuf, Efforts) = folders
            .entry(path.parent().map(PathBuf::from))
            .or_insert_with(|| {
                let folder = real_folder(path).unwrap_or_default();
                let efforts = stored(projects, &folder);
                (folder, efforts)
            });
        let name = path.file_name().unwrap_or_default();
        efforts.get(name).copied().unwrap_or_else(|| {
            let by_size = || {
                path.metadata()
                    .map_or_default(|file| file.len() as f32 * SECONDS_PER_BYTE)
            };
            // The hook is given all kinds of file, and must not start lit for those.
            let asks_lit = paths.len() > 1 && is_generated(path);
            let total = asks_lit
                .then(|| time_of_lit(folder, name))
                .flatten()
                .unwrap_or_else(by_size);
            // Most long tests have several RUN lines.
            Effort {
                total,
                longest: total / 4.0,
                commands: 4,
            }
        })
    };
    paths.iter().map(AsRef::as_ref).map(expected).collect()
}

/// The longest tests first. One that would outlast the others on a single thread gets helpers.
pub(crate) fn turns(efforts: &[Effort], threads: usize) -> Vec<Turn> {
    let share = efforts.iter().map(|effort| effort.total).sum::<f32>() / threads as f32;
    let best_end = efforts
        .iter()
        .map(|effort| effort.longest)
        .fold(share, f32::max);
    let window = |index: usize| (efforts[index].total < best_end / 8.0).then_some(index / WINDOW);
    let order = (0..efforts.len()).sorted_by(|&a, &b| {
        window(a)
            .cmp(&window(b))
            .then(efforts[b].total.total_cmp(&efforts[a].total))
    });
    let turns = order.flat_map(|index| {
        let Effort {
            total,
            longest,
            commands,
        } = efforts[index];
        // The longest command may be the last to start, and must still end in time.
        let needed = (total - longest) / (SLACK * best_end - longest);
        let helpers = (needed.ceil() as usize).min(commands).clamp(1, threads) - 1;
        iter::once(Turn::Start(index)).chain(iter::repeat_n(Turn::Help(index), helpers))
    });
    turns.collect()
}

#[cfg(test)]
mod tests {
    use super::Turn::{Help, Start};
    use super::*;

    fn effort((total, longest, commands): (f32, f32, usize)) -> Effort {
        Effort {
            total,
            longest,
            commands,
        }
    }

    #[test]
    fn the_longest_command_of_all_waits_for_no_other() {
        assert_eq!(
            turns(&[effort((14.0, 10.0, 3))], 64),
            [Start(0), Help(0), Help(0)]
        );
    }

    #[test]
    fn a_long_test_starts_first_with_as_many_threads_as_it_needs() {
        let efforts = [(1.0, 1.0, 1), (30.0, 10.0, 3), (0.0, 0.0, 0), (2.0, 1.0, 2)].map(effort);
        assert_eq!(
            turns(&efforts, 64),
            [Start(1), Help(1), Help(1), Start(3), Start(0), Start(2)]
        );
        assert_eq!(turns(&efforts, 1), [Start(1), Start(3), Start(0), Start(2)]);
    }
}
