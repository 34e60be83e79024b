//! Lists the functions that a flag makes longer: `compare FLAG TEST...`.

#![allow(clippy::print_stdout)]

use std::sync::mpsc;

use recheck::Regenerator;
use recheck::compare::Comparer;
use recheck::review::{Figure, Report};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (flag, tests) = args.split_first().ok_or("usage: compare FLAG TEST...")?;

    let recheck = Regenerator::builder().build()?;
    let (sender, results) = mpsc::channel();
    Comparer::new(&recheck)
        .flag(flag)
        .compare_all(tests, move |_, result| drop(sender.send(result)))?;
    let compared = results.into_iter().collect::<Result<Vec<_>, _>>()?;

    let report = Report::new(compared.iter().map(|test| &test.comparison));
    for entry in report.growth(Figure::Instructions) {
        let growth = entry.change.growth(Figure::Instructions);
        println!(
            "{growth:+} {} in {}",
            entry.change.function, entry.test.path
        );
    }
    Ok(())
}
