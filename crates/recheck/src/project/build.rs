//! Finds the build that serves a folder of tests.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use recheck_base::pattern;
use recheck_base::scan::to_string;

use super::folder::trusted;
use super::{Project, Projects};
use crate::ErrorKind;

const CMAKE_CACHE: &str = "CMakeCache.txt";

/// A build has one of these if it has anything to do with LLVM's tests.
const SIGNS_OF_LLVM: [&str; 5] = ["llvm-lit", "FileCheck", "llc", "opt", "clang"];

/// A folder that CMake has filled, or that is laid out as if it had.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Build {
    root: PathBuf,
    /// `bin`, or `Release/bin` and the like if the build has several configurations.
    pub(super) bin: PathBuf,
    /// The name and the value of each entry of its `CMakeCache.txt` that matters here.
    settings: Vec<(String, String)>,
}

impl Build {
    /// The build in `root`, once for each of its configurations that has been built.
    fn all_in(root: &Path) -> Vec<Self> {
        let cache = trusted(root, CMAKE_CACHE)
            .and_then(|file| fs::read(file).ok())
            .unwrap_or_default();
        let entries = pattern!(
            r"(?m)^(CMAKE_HOME_DIRECTORY|CMAKE_CONFIGURATION_TYPES|LLVM_EXTERNAL_LIT|[\w.-]+_SOURCE_DIR):\w+=([^\r\n]+)"
        );
        let settings = entries
            .captures_iter(&cache)
            .map(|entry| (to_string(&entry[1]), to_string(&entry[2])));
        let plain = Self {
            root: root.into(),
            bin: root.join("bin"),
            settings: settings.collect(),
        };

        let modes = plain
            .setting("CMAKE_CONFIGURATION_TYPES")
            .unwrap_or_default()
            .split_terminator(';');
        let bins = modes
            .map(|mode| root.join(mode).join("bin"))
            .filter(|bin| bin.is_dir());
        let built = bins
            .map(|bin| Self {
                bin,
                ..plain.clone()
            })
            .collect_vec();
        if built.is_empty() { vec![plain] } else { built }
    }

    /// The build whose tools are in `bin`.
    fn around(bin: &Path) -> Self {
        let mut near = bin
            .ancestors()
            .skip(1)
            .take(2)
            .flat_map(Self::all_in)
            .peekable();
        let root = bin.parent().unwrap_or(bin).into();
        let settings = near
            .peek()
            .map_or_default(|nearest| nearest.settings.clone());
        near.filter(|build| build.bin == bin)
            .last()
            .unwrap_or(Self {
                root,
                bin: bin.into(),
                settings,
            })
    }

    /// The builds that hold `dir`. Only the outermost folder counts, as LLVM's runtimes have builds within it.
    pub(super) fn holding(dir: &Path) -> Vec<Self> {
        let roots = dir
            .ancestors()
            .filter(|folder| trusted(folder, CMAKE_CACHE).is_some());
        let mut builds = roots.last().map_or_default(Self::all_in);
        let is_around = |build: &Self| {
            build
                .bin
                .parent()
                .is_some_and(|folder| dir.starts_with(folder))
        };
        if builds.iter().any(is_around) {
            builds.retain(is_around);
        }
        builds
    }

    fn setting(&self, name: &str) -> Option<&str> {
        let (_, value) = self.settings.iter().find(|(known, _)| known == name)?;
        Some(value)
    }

    /// The name of its configuration, if it has several.
    pub(super) fn mode(&self) -> Option<String> {
        let folder = self.bin.parent().filter(|folder| *folder != self.root)?;
        Some(folder.file_name()?.to_string_lossy().into())
    }

    /// The script that starts its lit. Its own `llvm-lit` also knows its site configurations.
    pub(super) fn launcher(&self) -> Option<PathBuf> {
        let external = || {
            self.setting("LLVM_EXTERNAL_LIT")
                .map(PathBuf::from)
                .filter(|lit| lit.is_file())
        };
        trusted(&self.bin, "llvm-lit").or_else(external)
    }

    /// The folders of sources that it names, as far as they exist.
    fn sources(&self) -> impl Iterator<Item = PathBuf> {
        let named = self
            .settings
            .iter()
            .filter(|(name, _)| name.ends_with("_DIR") || name.ends_with("_DIRECTORY"));
        named.filter_map(|(_, folder)| fs::canonicalize(folder).ok())
    }

    /// Whether it was made from the project's checkout, and not from one within that or around it.
    fn is_of(&self, projects: &Projects, project: &Project) -> bool {
        let is_own = |source: PathBuf| {
            projects
                .of(&source)
                .is_ok_and(|other| other.checkout == project.checkout)
        };
        project.checkout.is_some() && self.sources().any(is_own)
    }

    /// The site configuration that stands in the build where `config` does among the sources.
    pub(super) fn site_config(&self, config: &Path) -> Option<PathBuf> {
        let home = self
            .setting("CMAKE_HOME_DIRECTORY")
            .and_then(|home| fs::canonicalize(home).ok());
        let home = home.or_else(|| self.root.parent()?.canonicalize().ok())?;
        let below = config.parent()?.strip_prefix(home).ok()?;
        ["lit.site.cfg.py", "lit.site.cfg"]
            .iter()
            .find_map(|name| trusted(&self.root, below.join(name)))
    }

    fn configures(&self, project: &Project) -> bool {
        project
            .suite_config
            .as_ref()
            .is_some_and(|config| self.site_config(config).is_some())
    }

    fn serves(&self, project: &Project) -> bool {
        SIGNS_OF_LLVM
            .iter()
            .any(|tool| self.bin.join(tool).exists())
            || self.configures(project)
    }
}

/// The folders of tools that the user has named.
pub(super) fn named_folders<'a>(projects: &'a Projects, project: &'a Project) -> &'a [PathBuf] {
    match &projects.settings.folders[..] {
        [] => project.configured_bin.as_slice(),
        folders => folders,
    }
}

/// The build whose lit configuration holds for a project.
///
/// A folder of tools that the user names may be LLVM's, beside which the project has a build of its own.
pub(super) fn choose(projects: &Projects, project: &Project) -> Result<Option<Build>, ErrorKind> {
    let Some(named) = named_folders(projects, project)
        .first()
        .map(|bin| Build::around(bin))
    else {
        return find(projects, project);
    };
    let is_projects = named.is_of(projects, project) || named.configures(project);
    let own = (!is_projects)
        .then(|| find(projects, project).ok())
        .flatten()
        .flatten();
    Ok(Some(own.unwrap_or(named)))
}

/// The project's `build`, or else the build that the user stands in, or else its only one.
fn find(projects: &Projects, project: &Project) -> Result<Option<Build>, ErrorKind> {
    if let Some(bin) = &project.build_bin {
        let build = Build::around(bin);
        // One that names no sources is taken for those that it lies among.
        let lies_here = || {
            let owner = build
                .root
                .parent()
                .and_then(|folder| projects.of(folder).ok()?.checkout.clone());
            owner.is_none() || owner == project.checkout
        };
        let is_own =
            build.is_of(projects, project) || build.sources().next().is_none() && lies_here();
        if (is_own || project.checkout.is_none())
            && build.setting("CMAKE_CONFIGURATION_TYPES").is_none()
        {
            return Ok(Some(build));
        }
    }
    let Some(checkout) = &project.checkout else {
        return Ok(None);
    };
    let is_usable = |build: &Build| build.is_of(projects, project) && build.serves(project);
    let mut builds = std::env::current_dir().map_or_default(|dir| Build::holding(&dir));
    if !builds.iter().any(is_usable) {
        builds = projects
            .discoveries()
            .builds_of_checkouts
            .get(checkout, || Ok(builds_near(checkout)))?;
    }
    builds.retain(is_usable);
    match builds.len() {
        0 | 1 => Ok(builds.pop()),
        _ => Err(ErrorKind::SeveralBuilds(
            builds
                .iter()
                .filter_map(|build| build.bin.parent())
                .map(PathBuf::from)
                .collect(),
        )),
    }
}

/// People build in a folder of the checkout, in one such as `build/release` or `llvm/build`, or beside it.
fn builds_near(checkout: &Path) -> Vec<Build> {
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
            builds.extend(Build::all_in(&root.canonicalize().unwrap_or(root)));
        }
    }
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
