//! lit's features: those of a suite, or else those that can be known without its configuration.

use bstr::ByteSlice;
use recheck_base::pattern;

use super::Session;
use crate::lit::Feature;
use crate::system;
use crate::tools::Tool;

/// Each back end by its name in CMake, with how the names of its architectures begin. The first of
/// those is a whole name. A longer start comes before a shorter one.
const BACK_ENDS: &[(&str, &[&str])] = &[
    ("AArch64", &["aarch64", "arm64"]),
    ("AMDGPU", &["amdgcn", "r600"]),
    ("ARC", &["arc"]),
    ("ARM", &["arm", "thumb"]),
    ("AVR", &["avr"]),
    ("BPF", &["bpf"]),
    ("CSKY", &["csky"]),
    ("DirectX", &["dxil"]),
    ("Hexagon", &["hexagon"]),
    ("Lanai", &["lanai"]),
    ("LoongArch", &["loongarch64", "loongarch"]),
    ("M68k", &["m68k"]),
    ("Mips", &["mips"]),
    ("MSP430", &["msp430"]),
    ("NVPTX", &["nvptx"]),
    ("PowerPC", &["powerpc", "ppc"]),
    ("RISCV", &["riscv64", "riscv"]),
    ("Sparc", &["sparc"]),
    ("SPIRV", &["spirv64", "spirv"]),
    ("SystemZ", &["s390x", "systemz"]),
    ("VE", &["ve"]),
    ("WebAssembly", &["wasm32", "wasm"]),
    (
        "X86",
        &["x86_64", "x86", "amd64", "i386", "i486", "i586", "i686"],
    ),
    ("XCore", &["xcore"]),
    ("Xtensa", &["xtensa"]),
];

/// What any host that recheck runs on has.
const OF_ANY_HOST: &[&str] = &[
    "can-execute",
    "llvm-64-bits",
    "shell",
    "symlinks",
    "thread_support",
];

/// What the tools under test say about their build.
#[derive(Clone, Debug, Default, Hash)]
#[non_exhaustive]
pub struct BuildFacts {
    /// Its back ends, as CMake names them.
    pub targets: Vec<String>,
    /// The triple that it compiles for by default.
    pub default_triple: Option<String>,
    /// The features that lit would derive from it, and from the host.
    pub features: Vec<String>,
}

/// The features that hold for a test.
pub struct Features<'a> {
    listed: &'a [String],
    /// Knows the build, if the list is not the whole of them.
    session: Option<&'a Session<'a>>,
}

impl<'a> Features<'a> {
    /// Only the `listed` features.
    pub fn exactly(listed: &'a [String]) -> Self {
        Self {
            listed,
            session: None,
        }
    }

    /// The `listed` features, the host's and the build's. No tool runs until a condition needs its answer.
    pub fn with_built_in(listed: &'a [String], session: &'a Session<'a>) -> Self {
        Self {
            listed,
            session: Some(session),
        }
    }

    /// Whether `feature` is available.
    pub fn has(&self, feature: Feature<'_>) -> bool {
        let is_built_in = |session: &Session<'_>| match feature.name().strip_suffix("-binary") {
            Some(tool) => session.tool(tool).is_ok(),
            None if feature.is_among(host_features().iter()) => true,
            None if feature.name().starts_with("system-") => false,
            None => session
                .build_facts()
                .is_some_and(|facts| feature.is_among(facts.features.iter())),
        };
        feature.is_among(self.listed.iter()) || self.session.is_some_and(is_built_in)
    }
}

impl Session<'_> {
    /// Asks the build under test about itself. `None` if it has no tool that answers.
    pub fn build_facts(&self) -> Option<&BuildFacts> {
        let ask = || {
            let tool = self.tool(&self.context.tools.reporter()?).ok()?;
            let version = self.query(&tool, &["--version"]).ok()?.stdout;
            let triple = pattern!(r"(?m)(?:Default target|^Target): (\S+)").captures(&version);
            let default_triple = triple.map(|found| found[1].to_str_lossy().into_owned());
            let targets = self.targets(&tool, &version);

            let mut features = host_features();
            features.push("object-emission".into());
            features.extend(
                version
                    .contains_str("with assertions")
                    .then(|| "asserts".into()),
            );
            features.extend(
                targets
                    .iter()
                    .map(|target| format!("{}-registered-target", target.to_lowercase())),
            );
            features.extend(
                default_triple
                    .iter()
                    .flat_map(|triple| features_of_triple(triple)),
            );
            Some(BuildFacts {
                targets,
                default_triple,
                features,
            })
        };
        self.build_facts.get_or_init(ask).as_ref()
    }

    fn targets(&self, tool: &Tool, version: &[u8]) -> Vec<String> {
        let says = |args: &[&str]| self.query(tool, args).unwrap_or_default();
        match tool.name.as_str() {
            "clang" => listed_targets(&says(&["-print-targets"]).stdout),
            // opt lists none, but complains of one that it lacks.
            "opt" => {
                let has = |arch: &str| {
                    says(&["-disable-output", &format!("-mtriple={arch}")])
                        .stderr
                        .is_empty()
                };
                let present = BACK_ENDS.iter().filter(|(_, archs)| has(archs[0]));
                present.map(|(name, _)| name.to_string()).collect()
            }
            _ => listed_targets(version),
        }
    }
}

fn host_features() -> Vec<String> {
    let own = [
        format!("system-{}", system::NAME),
        format!("host-byteorder-{}-endian", system::BYTE_ORDER),
    ];
    OF_ANY_HOST
        .iter()
        .map(|&name| name.into())
        .chain(own)
        .collect()
}

fn features_of_triple(triple: &str) -> Vec<String> {
    let arch = triple.split('-').next().unwrap_or_default();
    let mut features = vec![
        "default_triple".into(),
        format!("target={triple}"),
        format!("target-{arch}"),
    ];
    if arch.replace("arm64", "aarch64") == std::env::consts::ARCH && triple.contains(system::NAME) {
        features.extend([
            "native".into(),
            format!("host={triple}"),
            format!("{arch}-{}", system::NAME),
            format!("target-byteorder-{}-endian", system::BYTE_ORDER),
        ]);
    }
    features
}

/// The back ends behind a tool's list of architectures. One of a fork is taken to be named like them.
fn listed_targets(list: &[u8]) -> Vec<String> {
    let mut targets = Vec::new();
    for found in pattern!(r"(?m)^ +([\w-]+) +- ").captures_iter(list) {
        let arch = found[1].to_str_lossy();
        let name = back_end_of(&arch).map_or_else(|| arch.to_string(), String::from);
        if !targets.contains(&name) {
            targets.push(name);
        }
    }
    targets
}

fn back_end_of(triple: &str) -> Option<&'static str> {
    let row = BACK_ENDS
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| triple.starts_with(start)));
    row.map(|(name, _)| *name)
}

/// The back end that opt says it has done without. No build has one for a triple such as `spir`.
pub(super) fn lacked_back_end(tool: &str, said: &[u8]) -> Option<&'static str> {
    if tool != "opt" {
        return None;
    }
    let (_, triple) = said.split_once_str("failed to create target machine for '")?;
    back_end_of(triple.split_str("'").next()?.to_str().ok()?)
}
