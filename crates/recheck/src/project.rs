//! What the folders above a test say about it: a `recheck.toml`, a build, and the version of LLVM.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;
use recheck_run::{Substitutions, Toolbox};
use serde::Deserialize;

use crate::settings::Settings;
use crate::{ErrorKind, lock};

/// Where a checkout states its version, now and up to LLVM 18.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    llvm_bin: Option<PathBuf>,
    llvm_release: Option<u32>,
    exclude: Vec<String>,
    features: Vec<String>,
    substitutions: BTreeMap<String, String>,
}

/// The settings that hold in one folder.
#[derive(Clone, Default)]
pub(crate) struct Project {
    pub(crate) substitutions: Substitutions,
    pub(crate) features: Vec<String>,
    /// The major version of the LLVM checkout that holds the folder.
    pub(crate) llvm_version: Option<u32>,
    /// The release that `recheck.toml` names.
    pub(crate) llvm_release: Option<u32>,
    configured_bin: Option<PathBuf>,
    build_bin: Option<PathBuf>,
    excludes: Option<Gitignore>,
}

impl Project {
    pub(crate) fn has_excludes(&self) -> bool {
        self.excludes
            .as_ref()
            .is_some_and(|excludes| !excludes.is_empty())
    }

    pub(crate) fn excludes(&self, path: &Path, is_dir: bool) -> bool {
        let applies = |excludes: &&Gitignore| path.starts_with(excludes.path());
        self.excludes
            .as_ref()
            .filter(applies)
            .is_some_and(|it| it.matched_path_or_any_parents(path, is_dir).is_ignore())
    }

    /// The folders of tools that the user has named.
    pub(crate) fn chosen_folders<'a>(&'a self, settings: &'a Settings) -> &'a [PathBuf] {
        if settings.folders.is_empty() {
            self.configured_bin.as_slice()
        } else {
            &settings.folders
        }
    }

    /// These settings, overridden by what `dir` itself holds.
    fn within(self: Arc<Self>, dir: &Path) -> Result<Arc<Self>, ErrorKind> {
        // In a shared folder such as /tmp, a stranger must not get to choose the tools.
        let owners = std::cell::LazyCell::new(|| {
            [
                Some(rustix::process::geteuid().as_raw()),
                dir.metadata().ok().map(|it| it.uid()),
            ]
        });
        let entry = |name: &str| {
            let path = dir.join(name);
            path.metadata()
                .is_ok_and(|metadata| owners.contains(&Some(metadata.uid())))
                .then_some(path)
        };
        let (config, build_bin) = (entry("recheck.toml"), entry("build/bin"));
        let llvm_version = VERSION_FILES
            .iter()
            .find_map(|name| major_version(&fs::read_to_string(dir.join(name)).ok()?));
        if config.is_none() && build_bin.is_none() && llvm_version.is_none() {
            return Ok(self);
        }

        let mut project = Arc::unwrap_or_clone(self);
        project.build_bin = build_bin.or(project.build_bin);
        project.llvm_version = llvm_version.or(project.llvm_version);
        if let Some(file) = config {
            project
                .configure(dir, &file)
                .map_err(|error| ErrorKind::Config {
                    file,
                    message: error.to_string().trim_end().into(),
                })?;
        }
        Ok(Arc::new(project))
    }

    fn configure(&mut self, dir: &Path, file: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let config: ConfigFile = toml::from_slice(&fs::read(file)?)?;
        let mut excludes = GitignoreBuilder::new(dir);
        config
            .exclude
            .iter()
            .try_for_each(|pattern| excludes.add_line(None, pattern).map(drop))?;
        self.excludes = Some(excludes.build()?);
        self.configured_bin = config.llvm_bin.map(|folder| dir.join(folder));
        self.features = config.features;
        self.llvm_release = config.llvm_release;
        // A name must not take the start of a longer one.
        self.substitutions = config
            .substitutions
            .into_iter()
            .filter(|(name, _)| !name.is_empty())
            .rev()
            .collect();
        Ok(())
    }
}

fn major_version(cmake: &str) -> Option<u32> {
    cmake
        .split_once("set(LLVM_VERSION_MAJOR")?
        .1
        .split_once(')')?
        .0
        .trim()
        .parse()
        .ok()
}

/// The projects and toolboxes met so far.
#[derive(Default)]
pub(crate) struct Projects {
    by_dir: Mutex<HashMap<PathBuf, Arc<Project>>>,
    toolboxes: Mutex<HashMap<Vec<PathBuf>, Arc<Toolbox>>>,
    /// The major version that each tool reported.
    pub(crate) tool_versions: Mutex<HashMap<PathBuf, Option<u32>>>,
}

impl Projects {
    /// The settings for the absolute folder `dir`.
    pub(crate) fn of(&self, dir: &Path) -> Result<Arc<Project>, ErrorKind> {
        if let Some(project) = lock(&self.by_dir).get(dir) {
            return Ok(Arc::clone(project));
        }
        // The folders above a test are the real ones, however its path gets there.
        let real = dir.canonicalize().unwrap_or_else(|_| dir.into());
        let project = real
            .parent()
            .map_or_else(|| Ok(Arc::default()), |parent| self.of(parent))?
            .within(&real)?;
        lock(&self.by_dir).insert(dir.into(), Arc::clone(&project));
        Ok(project)
    }

    pub(crate) fn toolbox(
        &self,
        project: &Project,
        settings: &Settings,
    ) -> Result<Arc<Toolbox>, ErrorKind> {
        let folders = project
            .chosen_folders(settings)
            .iter()
            .chain(&project.build_bin)
            .cloned()
            .collect_vec();
        let mut toolboxes = lock(&self.toolboxes);
        if let Some(missing) = project
            .chosen_folders(settings)
            .iter()
            .find(|it| !toolboxes.contains_key(&folders) && !it.is_dir())
        {
            return Err(ErrorKind::Config {
                file: missing.clone(),
                message: "this `llvm-bin` of recheck.toml is not a folder".into(),
            });
        }
        let create = || {
            Arc::new(Toolbox::new(
                settings.overrides.clone(),
                folders.clone(),
                settings.starts,
            ))
        };
        Ok(Arc::clone(
            toolboxes.entry(folders.clone()).or_insert_with(create),
        ))
    }
}
