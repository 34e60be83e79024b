//! What the files in and above a folder say: `recheck.toml`, the checkout, and where lit's are.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use recheck_checks::Declaration;
use recheck_run::Substitutions;
use serde::Deserialize;

use crate::ErrorKind;

/// Where a checkout states its version, now and up to LLVM 18.
const VERSION_FILES: [&str; 2] = ["cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt"];

/// The names of lit's files, in the order that it prefers them.
const SUITE_CONFIGS: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];
const LOCAL_CONFIGS: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    llvm_bin: Option<PathBuf>,
    llvm_release: Option<u32>,
    exclude: Vec<String>,
    features: Vec<String>,
    environment: Vec<String>,
    substitutions: BTreeMap<String, String>,
    generators: BTreeMap<String, Declaration>,
}

/// The settings that hold in one folder.
#[derive(Clone, Default)]
pub(crate) struct Project {
    /// The folder, without links.
    pub(super) dir: PathBuf,

    /// The root of the sources that it is part of.
    pub(super) checkout: Option<PathBuf>,
    /// The major version of the LLVM checkout that holds it.
    pub(crate) llvm_version: Option<u32>,
    pub(super) build_bin: Option<PathBuf>,

    pub(super) suite_config: Option<PathBuf>,
    /// The local configurations below that one, from the outermost.
    pub(super) local_configs: Vec<PathBuf>,

    // The rest is from `recheck.toml`.
    pub(crate) llvm_release: Option<u32>,
    pub(crate) generators: BTreeMap<String, Declaration>,
    pub(super) substitutions: Substitutions,
    pub(super) features: Vec<String>,
    /// The names of more variables that tools get.
    pub(super) variables: Vec<String>,
    pub(super) configured_bin: Option<PathBuf>,
    excludes: Option<Gitignore>,
}

impl Project {
    /// Whether `recheck.toml` excludes the entry of the folder with this name.
    pub(crate) fn excludes(&self, name: &std::ffi::OsStr, is_dir: bool) -> bool {
        let matches = |patterns: &Gitignore| {
            patterns
                .matched_path_or_any_parents(self.dir.join(name), is_dir)
                .is_ignore()
        };
        self.excludes.as_ref().is_some_and(matches)
    }

    /// What decides which build and which suite its tests have.
    pub(crate) fn home(&self) -> [Option<&PathBuf>; 4] {
        [
            &self.checkout,
            &self.build_bin,
            &self.configured_bin,
            &self.suite_config,
        ]
        .map(Option::as_ref)
    }

    /// Whether lit has any configuration for the folder.
    pub(crate) fn has_lit_config(&self) -> bool {
        self.suite_config.is_some() || !self.local_configs.is_empty()
    }

    /// These settings, overridden by what `dir` itself holds.
    pub(super) fn within(&self, dir: &Path) -> Result<Self, ErrorKind> {
        let mut project = Self {
            dir: dir.into(),
            ..self.clone()
        };
        let version = VERSION_FILES
            .iter()
            .find_map(|name| major_version(&fs::read_to_string(dir.join(name)).ok()?));
        project.llvm_version = version.or(self.llvm_version);
        // A submodule within LLVM's sources is built with them, and a work tree is not.
        let git = dir.join(".git");
        let is_work_tree = || {
            fs::read_to_string(&git)
                .is_ok_and(|link| link.contains("/worktrees/") && !link.contains("/modules/"))
        };
        let is_repository = git.exists() && (self.llvm_version.is_none() || is_work_tree());
        if version.is_some()
            || is_repository
            || self.checkout.is_none() && dir.join("CMakeLists.txt").exists()
        {
            project.checkout = Some(dir.into());
        }
        project.build_bin = trusted(dir, "build/bin").or(project.build_bin);

        if let Some(config) = suite_config_in(dir) {
            project.suite_config = Some(config);
            project.local_configs.clear();
        }
        project
            .local_configs
            .extend(LOCAL_CONFIGS.iter().find_map(|name| trusted(dir, name)));

        if let Some(file) = trusted(dir, "recheck.toml") {
            project
                .configure(&file)
                .map_err(|error| ErrorKind::Config {
                    file,
                    message: error.to_string().trim_end().into(),
                })?;
        }
        Ok(project)
    }

    fn configure(&mut self, file: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let config: ConfigFile = toml::from_slice(&fs::read(file)?)?;
        let mut excludes = GitignoreBuilder::new(&self.dir);
        for pattern in &config.exclude {
            excludes.add_line(None, pattern)?;
        }
        self.excludes = Some(excludes.build()?);
        self.configured_bin = config.llvm_bin.map(|folder| self.dir.join(folder));
        self.llvm_release = config.llvm_release;
        self.generators = config.generators;
        self.features = config.features;
        self.variables = config.environment;
        // A name must not take the start of a longer one.
        let longest_first = config.substitutions.into_iter().rev();
        self.substitutions = longest_first.filter(|(name, _)| !name.is_empty()).collect();
        Ok(())
    }
}

pub(super) fn suite_config_in(dir: &Path) -> Option<PathBuf> {
    SUITE_CONFIGS.iter().find_map(|name| trusted(dir, name))
}

/// The path of an entry below `dir`, if it belongs to the user or to the owner of `dir`.
///
/// In a shared folder such as /tmp, a stranger must not get to choose what runs.
pub(super) fn trusted(dir: &Path, entry: impl AsRef<Path>) -> Option<PathBuf> {
    let path = dir.join(entry);
    let owner = path.metadata().ok()?.uid();
    let is_trusted =
        owner == rustix::process::geteuid().as_raw() || owner == dir.metadata().ok()?.uid();
    is_trusted.then_some(path)
}

fn major_version(cmake: &str) -> Option<u32> {
    let (_, rest) = cmake.split_once("set(LLVM_VERSION_MAJOR")?;
    rest.split_once(')')?.0.trim().parse().ok()
}
