//! Compiles `src/preload.rs` into the shared library that the crate embeds.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-check-cfg=cfg(supported, preload)");
    let target = env::var("TARGET")?;
    if !matches!(
        target.as_str(),
        "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu"
    ) {
        return Ok(());
    }

    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc
        .args([
            "src/preload.rs",
            "--crate-type=cdylib",
            "--edition=2024",
            "--cfg=preload",
            "--target",
            &target,
        ])
        .args([
            "-Copt-level=2",
            "-Cpanic=abort",
            "-Clto",
            "-Cstrip=symbols",
            "-o",
        ])
        .arg(PathBuf::from(env::var("OUT_DIR")?).join("preload.so"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.status()?.success() {
        return Err("the preloaded library does not compile".into());
    }
    println!("cargo::rustc-cfg=supported");
    Ok(())
}
