//! Variables for the opcode and register numbers that `-asm-show-inst` and `-show-inst` print.

use std::borrow::Cow;

use recheck_base::pattern;

use super::numbering::Numbering;

pub(crate) struct InstVariables {
    /// Whether to look for such numbers at all.
    is_needed: bool,
    opcodes: Numbering,
    registers: Numbering,
}

impl InstVariables {
    pub(crate) fn new(is_needed: bool) -> Self {
        Self {
            is_needed,
            opcodes: Numbering::default(),
            registers: Numbering::default(),
        }
    }

    pub(crate) fn forget_definitions(&mut self) {
        self.opcodes.forget_definitions();
        self.registers.forget_definitions();
    }

    pub(crate) fn apply<'l>(&mut self, line: &'l [u8], scope: &[&str]) -> Cow<'l, [u8]> {
        if !self.is_needed {
            return line.into();
        }
        let numbers = pattern!(r"((?:#|//)\s*<MC(?:(Inst #)|Operand Reg:))(\d+)([>\s]|$)");
        numbers.replace_all(line, |found: &regex::bytes::Captures<'_>| {
            let (stem, numbering) = match found.get(2) {
                Some(_) => ("MCINST", &mut self.opcodes),
                None => ("MCREG", &mut self.registers),
            };
            let (number, is_new) = numbering.mention(&found[3], scope);
            let variable = format!("[[#{stem}{number}{}]]", if is_new { ":" } else { "" });
            [&found[1], variable.as_bytes(), &found[4]].concat()
        })
    }
}
