//! Checks a folder with progress, and stops at the first stale test: `cargo run --example many_files -- DIR`.

#![allow(clippy::print_stdout)]

use std::sync::atomic::{AtomicUsize, Ordering};

use recheck::{Cancel, Regenerator};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cancel = Cancel::default();
    let recheck = Regenerator::builder().cancel_on(cancel.clone()).build()?;
    let tests = recheck.find_tests(std::env::args_os().nth(1).ok_or("name a folder")?)?;

    let done = AtomicUsize::new(0);
    recheck.regenerate_all(&tests, |index, result| {
        let state = match result {
            Ok(outcome) if outcome.is_stale() => {
                cancel.cancel();
                "stale".into()
            }
            Ok(_) => "up to date".into(),
            Err(error) => error.kind().to_string(),
        };
        println!(
            "[{}/{}] {}: {state}",
            done.fetch_add(1, Ordering::Relaxed) + 1,
            tests.len(),
            tests[index].display()
        );
    });
    Ok(())
}
