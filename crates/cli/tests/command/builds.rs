//! Finding the build of a checkout, in each layout that people have.

use std::fs;
use std::os::unix::fs::symlink;

use crate::STALE;
use crate::checkout::SUITE;
use crate::sandbox::{RECHECK, Ran, Sandbox, llvm_bin};

/// A configuration that needs the settings of a build, as LLVM's does.
const NEEDS_SITE: &str = "config.test_source_root = os.path.dirname(__file__)\n\
                          config.substitutions.append((r'(?<![/-])\\bllc\\b', config.tools + '/llc'))\n";

fn needs_target(name: &str) -> String {
    format!("config.unsupported = {name:?} not in config.root.targets\n")
}

impl Sandbox {
    /// A checkout with a stale test in each of two folders for targets.
    fn checkout() -> Self {
        let sandbox = Self::with_stale(&["test/RISCV/a.ll", "test/CSKY/a.ll"]);
        sandbox.write("CMakeLists.txt", "");
        sandbox.write("test/lit.cfg.py", [SUITE, NEEDS_SITE].concat());
        for target in ["RISCV", "CSKY"] {
            sandbox.write(
                &format!("test/{target}/lit.local.cfg"),
                needs_target(target),
            );
        }
        sandbox
    }

    /// Lays out a build of that checkout, whose site configuration only its `llvm-lit` knows.
    fn build(&self, folder: &str, target: &str) {
        let (config, site) = (
            self.path("test/lit.cfg.py"),
            self.path(&format!("{folder}/site.py")),
        );
        let bin = self.path(&format!("{folder}/bin"));
        let home = format!(
            "CMAKE_HOME_DIRECTORY:INTERNAL={}\n",
            self.path("").display()
        );
        self.write(&format!("{folder}/CMakeCache.txt"), home);
        let settings = format!(
            "config.targets = [{target:?}]\nconfig.tools = {bin:?}\nlit_config.load_config(config, {config:?})\n"
        );
        self.write(&format!("{folder}/site.py"), settings);
        let launcher = format!(
            "#!/usr/bin/env python3\nimport runpy\nrunpy.run_path({:?})\nbuiltin_parameters = {{'config_map': {{{config:?}: {site:?}}}}}\n",
            llvm_bin().join("lit")
        );
        self.write(&format!("{folder}/bin/llvm-lit"), launcher);
        symlink(llvm_bin().join("llc"), bin.join("llc")).unwrap();
    }
}

#[test]
fn the_build_says_which_folders_are_supported() {
    let sandbox = Sandbox::checkout();
    sandbox.build("build", "CSKY");
    sandbox
        .recheck(&["test"])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped")
        .says("build/bin/llc");
    assert!(sandbox.is_fresh("test/CSKY/a.ll") && !sandbox.is_fresh("test/RISCV/a.ll"));
    sandbox
        .recheck(&["test/RISCV/a.ll"])
        .says("marks its folder as unsupported")
        .says("LLVM_TARGETS_TO_BUILD");
}

#[test]
fn without_a_build_the_tool_says_which_folders_are_supported() {
    let sandbox = Sandbox::checkout();
    let needs_more = "import absent\nconfig.substitutions.append(('%x', config.llvm_src_root))\n";
    sandbox.write(
        "test/CSKY/lit.local.cfg",
        needs_more.to_owned() + &needs_target("CSKY"),
    );
    sandbox
        .recheck(&["-v", "test"])
        .exits(0)
        .says("lacks the site configuration");
    assert!(sandbox.is_fresh("test/RISCV/a.ll") && !sandbox.is_fresh("test/CSKY/a.ll"));
}

#[test]
fn one_build_is_found_and_several_are_listed() {
    let sandbox = Sandbox::checkout();
    sandbox.build("out/release", "RISCV");
    sandbox
        .recheck(&["--check", "test"])
        .exits(1)
        .says("out/release/bin/llc");

    sandbox.build("../beside", "CSKY");
    sandbox
        .recheck(&["--check", "test"])
        .exits(2)
        .says("several builds")
        .says("beside, ")
        .says("out/release");
    let mut within = sandbox.command(RECHECK);
    within
        .current_dir(sandbox.outside("beside/bin"))
        .arg("--check")
        .arg(sandbox.path("test"));
    Ran::of(&mut within).exits(1).says("CSKY/a.ll");
    sandbox
        .recheck(&["--check", "--llvm-bin=out/release/bin", "test"])
        .exits(1)
        .says("RISCV/a.ll");
}

#[test]
fn a_plug_in_has_its_site_configuration_where_cmake_puts_it() {
    let sandbox = Sandbox::checkout();
    sandbox.build("debug", "CSKY");
    fs::remove_file(sandbox.path("debug/bin/llvm-lit")).unwrap();
    sandbox.write("debug/test/lit.site.cfg.py", sandbox.read("debug/site.py"));
    sandbox.recheck(&["test"]).exits(0);
    assert!(sandbox.is_fresh("test/CSKY/a.ll") && !sandbox.is_fresh("test/RISCV/a.ll"));
}

#[test]
fn the_users_choice_of_tool_wins_over_lits() {
    let sandbox = Sandbox::checkout();
    sandbox.build("build", "RISCV");
    sandbox.script("mine", r#"exec "$LLVM/llc" "$@""#);
    sandbox
        .recheck(&["-v", "--check", "--llc-binary=./mine", "test"])
        .exits(1)
        .says("mine -mtriple=riscv64");
}

#[test]
fn a_work_tree_does_not_get_the_build_of_the_checkout_around_it() {
    let sandbox = Sandbox::checkout();
    sandbox.git(&["init", "--quiet"]).exits(0);
    sandbox.commit_all();
    sandbox
        .git(&["worktree", "add", "--quiet", "trees/topic"])
        .exits(0);
    sandbox.build("build", "RISCV");
    sandbox
        .recheck(&["--check", "test/RISCV"])
        .exits(1)
        .says("build/bin/llc");

    let ran = sandbox
        .recheck(&["--check", "trees/topic/test/RISCV"])
        .exits(1);
    assert!(!ran.stderr.contains("build/bin/llc"), "{}", ran.stderr);
}

#[test]
fn a_test_that_is_reached_by_a_link_gets_its_own_build() {
    let sandbox = Sandbox::checkout();
    sandbox.build("build", "RISCV");
    let test = sandbox.path("test/RISCV/a.ll");
    symlink(&test, sandbox.outside("link.ll")).unwrap();
    for name in ["link.ll", "/dev/stdin"] {
        let mut outside = sandbox.command(RECHECK);
        outside
            .current_dir(sandbox.outside(""))
            .stdin(fs::File::open(&test).unwrap());
        Ran::of(outside.args(["--check", name]))
            .exits(1)
            .says("build/bin/llc");
    }
}

#[test]
fn a_build_of_only_the_tool_and_filecheck_is_enough() {
    let sandbox = Sandbox::checkout();
    sandbox.build("build", "RISCV");
    symlink(
        llvm_bin().join("FileCheck"),
        sandbox.path("build/bin/FileCheck"),
    )
    .unwrap();
    let wants_count_and_not = "import lit.llvm\nconfig.llvm_tools_dir, config.errc_messages = config.tools, ''\n\
        config.host_triple = config.target_triple = 'x86_64-linux'\n\
        lit.llvm.initialize(lit_config, config)\nlit.llvm.llvm_config.use_default_substitutions()\n";
    sandbox.write(
        "test/lit.cfg.py",
        [SUITE, NEEDS_SITE, wants_count_and_not].concat(),
    );
    sandbox
        .recheck(&["test"])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
}

#[test]
fn a_build_with_several_configurations_has_its_tools_in_one() {
    let sandbox = Sandbox::checkout();
    sandbox.build("build/Release", "CSKY");
    let cache = sandbox.read("build/Release/CMakeCache.txt");
    fs::remove_file(sandbox.path("build/Release/CMakeCache.txt")).unwrap();
    sandbox.write(
        "build/CMakeCache.txt",
        cache + "CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release\n",
    );
    sandbox
        .recheck(&["--check", "test"])
        .exits(1)
        .says("CSKY/a.ll")
        .says("build/Release/bin/llc");

    sandbox.script("build/Debug/bin/llc", r#"exec "$LLVM/llc" "$@""#);
    sandbox
        .recheck(&["--check", "test"])
        .exits(2)
        .says("several builds")
        .says("build/Debug");
}

#[test]
fn a_project_outside_llvm_uses_the_lit_that_its_build_names() {
    let sandbox = Sandbox::checkout();
    sandbox.build("debug", "CSKY");
    fs::remove_file(sandbox.path("debug/bin/llvm-lit")).unwrap();
    sandbox.write("debug/test/lit.site.cfg.py", sandbox.read("debug/site.py"));
    sandbox.write("../llvm/start.py", lit_that_leaves_a_trace(&sandbox));
    symlink("start.py", sandbox.outside("llvm/lit")).unwrap();
    let entry = format!(
        "LLVM_EXTERNAL_LIT:STRING={}\n",
        sandbox.outside("llvm/lit").display()
    );
    sandbox.write(
        "debug/CMakeCache.txt",
        sandbox.read("debug/CMakeCache.txt") + &entry,
    );

    // The folder of LLVM's tools does not hide the project's site configuration.
    let llvm_bin = format!("--llvm-bin={}", llvm_bin().display());
    sandbox
        .recheck(&["--check", &llvm_bin, "test"])
        .exits(1)
        .says("CSKY/a.ll")
        .says("1 skipped");
    assert!(sandbox.outside("asked").exists());
}

#[test]
fn a_lit_that_is_a_link_finds_the_package_beside_its_script() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lit.cfg",
        [SUITE, "config.substitutions.append(('%cpu', 'riscv64'))"].concat(),
    );
    sandbox.write("a.ll", STALE.replace("riscv64", "%cpu"));
    sandbox.write("../utils/beside.py", lit_that_leaves_a_trace(&sandbox));
    let script = sandbox.script("../utils/start.py", "");
    fs::write(&script, "#!/usr/bin/env python3\nimport beside\n").unwrap();
    symlink(script, sandbox.outside("bin/lit")).unwrap();
    sandbox.script("../bin/llc", r#"exec "$LLVM/llc" "$@""#);
    sandbox.recheck(&["--check", "a.ll"]).exits(1);
    assert!(sandbox.outside("asked").exists());
}

/// A script that stands for lit, and creates the file `asked` when it is loaded.
fn lit_that_leaves_a_trace(sandbox: &Sandbox) -> String {
    let (lit, trace) = (llvm_bin().join("lit"), sandbox.outside("asked"));
    format!("#!/usr/bin/env python3\nimport runpy\nrunpy.run_path({lit:?})\nopen({trace:?}, 'w')\n")
}
