//! Shows how a test would change, and rewrites it: `cargo run --example one_file -- TEST`.

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a test")?;
    let outcome = recheck::Regenerator::builder().build()?.regenerate(path)?;
    if outcome.is_stale() {
        std::io::stdout().write_all(outcome.diff().as_bytes())?;
        outcome.write()?;
    }
    Ok(())
}
