//! The generators that stand for LLVM's scripts.

mod analyze;
mod asm;
pub(crate) mod clang;
mod ir;
mod llubi;
mod mc;
mod mca;
mod mir;

use std::sync::Arc;

use super::generator::{Generate, Row};
use crate::syntax::layout::Placement;

macro_rules! generators {
    ($($(#[$doc:meta])* $variant:ident => $unit:path,)*) => {
        /// A kind of generated test. Each stands for one of LLVM's scripts.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Generator { $($(#[$doc])* $variant,)* }

        impl Generator {
            /// Every generator, in the order in which they are tried on a new test.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn behaviour(self) -> Arc<dyn Generate> {
                match self { $(Self::$variant => Arc::new($unit),)* }
            }
        }
    };
}

generators! {
    /// IR from Clang.
    Cc => clang::Clang,
    /// Assembly from llc, and any MIR beside it.
    Llc => asm::Assembly,
    /// Known bits from llc's GlobalISel.
    GiValueTracking => mir::tracking::KnownBits,
    /// MIR from llc.
    Mir => mir::Mir,
    /// IR from opt.
    Opt => ir::Ir,
    /// Analyses printed by opt.
    Analyze => analyze::Analyses,
    /// Reports from llvm-mca.
    Mca => mca::Mca,
    /// Encodings and diagnostics from llvm-mc.
    Mc => mc::Mc,
    /// Traces from the llubi interpreter.
    Llubi => llubi::Llubi,
}

impl Generator {
    pub(crate) fn row(self) -> &'static Row {
        self.behaviour().row()
    }

    #[doc(hidden)]
    pub fn placement(self) -> Placement {
        self.row().placement
    }

    /// Its short name, such as `llc`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The file name of the script that it stands for, which the header names.
    pub fn script(self) -> &'static str {
        self.row().script
    }

    /// The program whose output it checks.
    pub fn tool(self) -> &'static str {
        self.row().tool
    }

    /// The generator that stands for the script at `path`, with or without its `.py`.
    pub fn for_script(path: &str) -> Option<Self> {
        let name = path.rsplit(['/', '\\']).next()?.trim_end_matches(".py");
        Self::ALL
            .iter()
            .copied()
            .find(|generator| generator.script().trim_end_matches(".py") == name)
    }
}
