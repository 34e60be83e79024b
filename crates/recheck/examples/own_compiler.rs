//! Regenerates a text in memory, with an in-process compiler for a back end that LLVM does not have.

use std::io::Write;

use recheck::run::{Command, Error, Exit};
use recheck::{Regenerator, Runner, Target};

/// Compiles every function to a single `halt`.
struct Toy;

impl Runner for Toy {
    fn run(&self, command: &Command<'_>, stdout: &mut dyn Write) -> Result<Exit, Error> {
        let module = String::from_utf8_lossy(command.stdin);
        for name in module
            .lines()
            .filter_map(|line| line.strip_prefix("define void @")?.split('(').next())
        {
            write!(
                stdout,
                "{name}: ! @{name}\n\t.enter\n\thalt\n.Lfunc_end0:\n"
            )
            .map_err(Error::io("print"))?;
        }
        Ok(Exit::default())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let toy = Target::new(&["toy"], "!").skipping(&[".enter"]);
    let recheck = Regenerator::builder()
        .runner("llc", Toy)
        .target(toy)
        .build()?;

    let test =
        "; RUN: llc -mtriple=toy < %s | FileCheck %s\ndefine void @stop() {\n  ret void\n}\n";
    let outcome = recheck.regenerate_text("stop.ll", test)?;
    Ok(std::io::stdout().write_all(outcome.new_text().unwrap_or_default())?)
}
