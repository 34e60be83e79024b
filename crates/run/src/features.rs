//! The lit features that can be known without lit's configuration.

use std::sync::OnceLock;

use bstr::ByteSlice;

use crate::{Feature, Session, Stage, TestFile, pattern};

/// Back ends whose name for lit is not how one of their targets begins.
const BACK_ENDS: &[(&str, &str)] = &[
    ("aarch64", "aarch64"),
    ("amdgcn", "amdgpu"),
    ("arm64", "aarch64"),
    ("dxil", "directx"),
    ("loongarch", "loongarch"),
    ("nvptx", "nvptx"),
    ("ppc", "powerpc"),
    ("riscv", "riscv"),
    ("spirv", "spirv"),
    ("wasm", "webassembly"),
];

/// The features of the host, the user's own, and those that the tools report.
pub struct Features<'a> {
    session: &'a Session<'a>,
    test: &'a TestFile,
    configured: &'a [String],
    reported: OnceLock<Vec<String>>,
}

impl<'a> Features<'a> {
    /// No tool runs until a condition needs its answer.
    pub fn new(session: &'a Session<'a>, test: &'a TestFile, configured: &'a [String]) -> Self {
        Self {
            session,
            test,
            configured,
            reported: OnceLock::new(),
        }
    }

    /// Whether `feature` is available.
    pub fn has(&self, feature: Feature<'_>) -> bool {
        let system = if cfg!(target_os = "macos") {
            "darwin"
        } else {
            std::env::consts::OS
        };
        let order = if cfg!(target_endian = "little") {
            "little"
        } else {
            "big"
        };
        let host = [
            "shell".into(),
            format!("system-{system}"),
            format!("host-byteorder-{order}-endian"),
        ];
        let name = feature.name();
        let needs_tool = name.contains("target")
            || ["asserts", "default_triple", "object-emission"].contains(&name);
        feature.is_among(host.iter().chain(self.configured))
            || needs_tool && feature.is_among(self.reported.get_or_init(|| self.ask_tools()).iter())
    }

    fn ask_tools(&self) -> Vec<String> {
        // opt and clang list no targets, so llc speaks for the build.
        let version = |tool: &str| {
            self.session
                .run(self.test, &[Stage::new(tool, &["--version"])], None)
                .ok()
        };
        let Some(output) = version("llc").or_else(|| version(&self.session.main_tool())) else {
            return Vec::new();
        };
        let mut features = vec!["object-emission".to_owned()];
        if output.stdout.contains_str("with assertions") {
            features.push("asserts".into());
        }
        if let Some(found) = pattern!(r"Default target: (\S+)").captures(&output.stdout) {
            features.extend([
                "default_triple".into(),
                format!("target={}", found[1].as_bstr()),
            ]);
        }
        for found in pattern!(r"(?m)^ +([\w-]+) +- ").captures_iter(&output.stdout) {
            let target = found[1].to_str_lossy();
            let back_end = BACK_ENDS
                .iter()
                .find(|(start, _)| target.starts_with(start))
                .map_or(&*target, |row| row.1);
            features.push(format!("{back_end}-registered-target"));
        }
        features
    }
}
