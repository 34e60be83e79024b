//! Advice on tests that were left alone.

use recheck::SkipReason;
use recheck::checks::Skip;

const ANOTHER_BUILD: &str = "name a build that it supports with `--llvm-bin DIR`";

/// What would get the test regenerated, if anything would.
pub(crate) fn advise(reason: &SkipReason) -> Option<String> {
    let is_one_name = |condition: &str| {
        condition
            .chars()
            .all(|char| char.is_alphanumeric() || "-+=._".contains(char))
    };
    Some(match reason {
        SkipReason::Requires(name) if is_one_name(name) => format!("if this build has the feature, say so with `--feature {name}`"),
        SkipReason::Requires(_) => "if this build has those features, name each with `--feature NAME`".into(),
SkipReason::UnsupportedFolder => {
                "enable what lit.local.cfg requires (usually in LLVM_TARGETS_TO_BUILD), or use `--llvm-bin DIR`"
                    .into()
            }
            SkipReason::Suffix(_) => {
                "add the extension to `config.suffixes` in lit's configuration".into()
            }
            SkipReason::MissingTarget(name) => format!("build LLVM with {name} among its targets"),
            SkipReason::Dormant(_) => {
                "if this build has what its `%if` asks for, say so with `--feature NAME`".into()
            }
            SkipReason::Limited(_) | SkipReason::Unsupported(_) => ANOTHER_BUILD.into(),
SkipReason::Header(Skip::AnyTarget) => "pass `--generator mir` to generate checks anyway".into(),
_ => return None,
        })
}
