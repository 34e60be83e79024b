//! Finds the build that serves a folder of tests.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;
use recheck_run::Lit;

use super::folder::trusted;
use super::{Project, Projects};
use crate::ErrorKind;

const CMAKE_CACHE: &str = "CMakeCache.txt";

/// A build has one of these if it has anything to do with LLVM's tests.
const SIGNS_OF_LLVM: [&str; 5] = ["llvm-lit", "FileCheck", "llc", "opt", "clang"];

/// A folder that CMake has filled, or that is laid out as if it had.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Build {
    pub(super) root: PathBuf,
    pub(super) bin: PathBuf,
}

impl Build {
    fn at(root: PathBuf) -> Self {
        Self {
            bin: root.join("bin"),
            root,
        }
    }

    fn around(bin: &Path) -> Self {
        Self {
            root: bin.parent().unwrap_or(bin).into(),
            bin: bin.into(),
        }
    }

    /// The outermost, as LLVM's runtimes have builds of their own within its one.
    pub(super) fn holding(dir: &Path) -> Option<Self> {
        let roots = dir
            .ancestors()
            .filter(|folder| trusted(folder, CMAKE_CACHE).is_some());
        roots.last().map(|root| Self::at(root.into()))
    }

    /// Its own lit, which knows its site configurations.
    pub(super) fn lit(&self) -> Option<Lit> {
        Some(Lit {
            launcher: Some(trusted(&self.bin, "llvm-lit")?),
            package: None,
        })
    }

    /// The folder of sources that CMake was given.
    fn home(&self) -> Option<PathBuf> {
        let cache = fs::read(self.root.join(CMAKE_CACHE)).ok()?;
        let (_, rest) = cache.split_once_str("CMAKE_HOME_DIRECTORY:INTERNAL=")?;
        rest.lines().next()?.to_path().ok()?.canonicalize().ok()
    }

    /// The site configuration that stands in the build where `config` does among the sources.
    pub(super) fn site_config(&self, config: &Path) -> Option<PathBuf> {
        let home = self
            .home()
            .or_else(|| self.root.parent()?.canonicalize().ok())?;
        let below = config.parent()?.strip_prefix(home).ok()?;
        ["lit.site.cfg.py", "lit.site.cfg"]
            .iter()
            .find_map(|name| trusted(&self.root, below.join(name)))
    }

    fn serves(&self, project: &Project) -> bool {
        SIGNS_OF_LLVM
            .iter()
            .any(|tool| self.bin.join(tool).exists())
            || project
                .suite_config
                .as_ref()
                .is_some_and(|config| self.site_config(config).is_some())
    }
}

/// The folders of tools that the user has named.
pub(super) fn named_folders<'a>(projects: &'a Projects, project: &'a Project) -> &'a [PathBuf] {
    match &projects.settings.folders[..] {
        [] => project.configured_bin.as_slice(),
        folders => folders,
    }
}

/// The named build, or `build`, or else the checkout's only one, or the one that the user stands in.
pub(super) fn choose(projects: &Projects, project: &Project) -> Result<Option<Build>, ErrorKind> {
    if let Some(bin) = named_folders(projects, project)
        .first()
        .or(project.build_bin.as_ref())
    {
        return Ok(Some(Build::around(bin)));
    }
    let Some(checkout) = &project.checkout else {
        return Ok(None);
    };
    let current = std::env::current_dir()
        .ok()
        .and_then(|dir| Build::holding(&dir));
    if let Some(build) =
        current.filter(|build| is_build_of(checkout, build) && build.serves(project))
    {
        return Ok(Some(build));
    }
    let mut builds = projects
        .discoveries()
        .builds_of_checkouts
        .get(checkout, || Ok(builds_of(checkout)))?;
    builds.retain(|build| build.serves(project));
    match builds.len() {
        0 | 1 => Ok(builds.pop()),
        _ => Err(ErrorKind::SeveralBuilds(
            builds.into_iter().map(|build| build.root).collect(),
        )),
    }
}

fn is_build_of(checkout: &Path, build: &Build) -> bool {
    build.home().is_some_and(|home| home.starts_with(checkout))
}

/// People build in a folder of the checkout, in one such as `build/release` or `llvm/build`, or beside it.
fn builds_of(checkout: &Path) -> Vec<Build> {
    let is_for_builds = |folder: &&PathBuf| {
        let name = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        name.contains("build") || ["llvm", "obj", "out"].contains(&name.as_str())
    };
    let inside = subfolders(checkout);
    let deeper = inside
        .iter()
        .filter(is_for_builds)
        .flat_map(|folder| subfolders(folder))
        .collect_vec();
    let beside = checkout.parent().map(subfolders).unwrap_or_default();

    let mut builds = Vec::new();
    for root in [inside, deeper, beside].concat() {
        if trusted(checkout, root.join(CMAKE_CACHE)).is_some() {
            builds.push(Build::at(root.canonicalize().unwrap_or(root)));
        }
    }
    builds.retain(|build| is_build_of(checkout, build));
    builds
        .into_iter()
        .unique()
        .sorted_by(|a, b| a.root.cmp(&b.root))
        .collect()
}

/// Links count, as a build often lies on another disk.
pub(super) fn subfolders(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    folders.map(|entry| entry.path()).collect()
}
