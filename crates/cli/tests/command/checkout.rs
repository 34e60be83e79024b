//! Checkouts, builds and lit's configuration.

use std::fs;
use std::os::unix::fs::{chown, symlink};

use crate::sandbox::{RECHECK, REPOSITORY, Ran, Sandbox, llvm_bin};
use crate::{HAND_WRITTEN, STALE};

const SUITE: &str = "import lit.formats, os\nconfig.name = 'Toy'\nconfig.suffixes = ['.ll']\nconfig.test_format = lit.formats.ShTest()\n";

/// A configuration that needs the settings of a build, as LLVM's does.
const NEEDS_SITE: &str = "config.test_source_root = os.path.dirname(__file__)\n\
                          config.substitutions.append((r'(?<![/-])\\bllc\\b', config.tools + '/llc'))\n";

fn needs_target(name: &str) -> String {
    format!("config.unsupported = {name:?} not in config.root.targets\n")
}

fn with_directive(directive: &str) -> String {
    STALE.replacen("; RUN:", &format!("; {directive}\n; RUN:"), 1)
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
fn substitutions_features_and_excludes_are_the_suites() {
    let sandbox = Sandbox::with_stale(&["sub/data/a.ll", "sub/a.mir"]);
    sandbox.write(
        "lit.cfg",
        [
            SUITE,
            "config.recursiveExpansionLimit = 2\nconfig.substitutions.append(('%bits', '64'))",
        ]
        .concat(),
    );
    let local = "config.substitutions += [(r'%cc(?!-)', 'llc -mtriple=riscv%bits')]\n\
                 config.available_features.add('toy')\nconfig.excludes = ['data']\n";
    sandbox.write("sub/lit.local.cfg", local);
    sandbox.write(
        "sub/a.ll",
        with_directive("REQUIRES: toy && !native").replace("llc -mtriple=riscv64", "%cc"),
    );
    sandbox
        .recheck(&["."])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
    assert!(sandbox.is_fresh("sub/a.ll"));
    sandbox.recheck(&["sub/a.mir"]).says("no `*.mir` file");

    sandbox.write(
        "sub/lit.local.cfg",
        [local, "config.limit_to_features.add('other')"].concat(),
    );
    sandbox
        .recheck(&["sub/a.ll"])
        .says("only the tests that require other");
}

#[test]
fn lit_is_asked_once_until_something_that_it_looked_at_changes() {
    let sandbox = Sandbox::with_stale(&["a.ll", "sub/a.ll"]);
    let config = format!(
        "open({:?}, 'a').write('x')\nhere = os.path.dirname(__file__)\nsys.path.append(here)\nimport helper\n\
         open(here + '/settings').read(), os.path.exists(here + '/marker'), os.environ.get('FLAVOUR')\n",
        sandbox.outside("loads")
    );
    sandbox.write("lit.cfg", SUITE.to_owned() + &config);
    for file in ["helper.py", "settings", "sub/lit.local.cfg"] {
        sandbox.write(file, "");
    }
    let loads_with = |variable: &str| {
        Ran::of(sandbox.command(RECHECK).env(variable, "x").arg(".")).exits(0);
        sandbox.read("../loads").len()
    };
    assert_eq!(["A", "B", "TERM", "SSH_AUTH_SOCK"].map(loads_with), [1; 4]);
    for (file, count) in ["helper.py", "settings", "marker", "sub/lit.local.cfg"]
        .into_iter()
        .zip(2..)
    {
        sandbox.write(file, "# changed");
        assert_eq!(["A", "B"].map(loads_with), [count; 2], "{file}");
    }
    assert_eq!(loads_with("FLAVOUR"), 6);
}

#[test]
fn a_configuration_that_does_not_load_is_reported_once() {
    let sandbox = Sandbox::with_stale(&["a.ll", "sub/b.ll"]);
    for (config, cause) in [
        ("raise ValueError('no ' + 'toys')", "ValueError: no toys"),
        ("lit_config.fatal('no ' + 'toys')", "no toys"),
        ("import os; os._exit(3)", "Python ended early"),
    ] {
        sandbox.write("lit.cfg", config);
        let ran = sandbox.recheck(&["."]).exits(2).says("lit.cfg");
        assert_eq!(ran.stderr.matches(cause).count(), 1, "{}", ran.stderr);
    }
    sandbox.write("lit.cfg", "import time; time.sleep(600)");
    sandbox
        .recheck(&["--timeout=1", "a.ll"])
        .exits(2)
        .says("time limit");
    assert!(!sandbox.is_fresh("a.ll"));
}

#[test]
fn a_strangers_configuration_is_not_run() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    for name in ["lit.cfg", "lit.local.cfg"] {
        let file = sandbox.write(name, "(");
        sandbox.recheck(&["--check", "a.ll"]).exits(2);
        // Only root can give a file away. To anyone else, root is the stranger.
        if chown(&file, Some(12345), None).is_err() {
            fs::remove_file(&file).unwrap();
            symlink("/etc/passwd", &file).unwrap();
        }
        sandbox.recheck(&["--check", "a.ll"]).exits(1);
    }
}

#[test]
fn tools_get_the_variables_that_lit_would_give_them() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    let seen = sandbox.outside("seen");
    sandbox.script(
        "../bin/llc",
        &format!(r#"echo "$MINE,$SET" > {seen:?}; exec "$LLVM/llc" "$@""#),
    );
    let variables = || {
        Ran::of(
            sandbox
                .command(RECHECK)
                .env("MINE", "mine")
                .args(["--check", "a.ll"]),
        )
        .exits(1);
        sandbox.read("../seen")
    };
    assert_eq!(variables(), ",\n");
    sandbox.write(
        "lit.cfg",
        [SUITE, "config.environment['SET'] = 'set'"].concat(),
    );
    assert_eq!(variables(), ",set\n");
    sandbox.write("recheck.toml", "environment = ['MINE']");
    assert_eq!(variables(), "mine,set\n");
}

#[test]
fn a_test_is_skipped_before_it_runs_and_a_feature_can_be_given() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.ll",
        with_directive("REQUIRES: riscv-registered-target, native, toy"),
    );
    sandbox.write("b.ll", with_directive("UNSUPPORTED: target={{.*}}"));
    sandbox
        .recheck(&["a.ll", "b.ll"])
        .exits(0)
        .says("2 skipped")
        .says("--feature toy");
    sandbox
        .recheck(&["--feature=toy", "."])
        .exits(0)
        .says("1 updated, 0 unchanged, 1 skipped");
}

#[test]
fn features_are_those_of_the_build_under_test() {
    let sandbox = Sandbox::new();
    sandbox.script("build/bin/opt", r#"exec "$LLVM/opt" "$@""#);
    sandbox.script("../bin/llc", "echo '    csky - C-SKY'");
    for target in ["csky", "x86"] {
        let test = HAND_WRITTEN.replace("llc -mtriple=riscv64", "opt -S");
        sandbox.write(
            &format!("{target}.ll"),
            format!("; REQUIRES: {target}-registered-target\n{test}"),
        );
    }
    sandbox.recheck(&["csky.ll"]).exits(0).says("1 skipped");
    sandbox.recheck(&["x86.ll"]).exits(0).says("1 updated");
}

#[test]
fn what_opt_prints_without_the_target_is_not_written() {
    let sandbox = Sandbox::new();
    let test = |triple: &str| {
        HAND_WRITTEN.replace(
            "llc -mtriple=riscv64",
            &format!("opt -S -mtriple={triple} 2>/dev/null"),
        )
    };
    sandbox.write("a.ll", test("csky"));
    sandbox
        .recheck(&["a.ll"])
        .exits(0)
        .says("without the CSKY target");
    assert_eq!(sandbox.read("a.ll"), test("csky"));
    // No build has a back end for this one.
    sandbox.write("a.ll", test("spir"));
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
}

#[test]
fn the_updater_for_lit_answers_before_llvms_own() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    symlink(RECHECK, sandbox.outside("bin/recheck")).unwrap();
    let contrib = format!("{REPOSITORY}/contrib");
    let config = format!(
        "sys.dont_write_bytecode = True\nsys.path.append({contrib:?})\n\
         lit_config.test_updaters.append('the scripts ran'.format)\nimport recheck_lit\nrecheck_lit.install(lit_config)\n"
    );
    sandbox
        .lit(&config, &["--update-tests", "a.ll"])
        .says("recheck: updated");
    assert!(sandbox.is_fresh("a.ll"));
}

#[test]
fn a_folders_flags_for_filecheck_count_in_verifying() {
    let sandbox = Sandbox::with_stale(&["a.ll"]);
    sandbox.write("lit.cfg", SUITE);
    let flags =
        "config.substitutions.append(('FileCheck', 'FileCheck --implicit-check-not=.text'))";
    sandbox.write("lit.local.cfg", flags);
    sandbox.recheck(&["a.ll"]).exits(2).says("excluded string");
}
