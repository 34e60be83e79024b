"""Each generator, and single files, against LLVM's scripts and the bare commands."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

import made_up
from harness import HOOK_FLAGS, ROOT, Bench, Files, Timing, duration


def row(
    bench: Bench, work: str, ours: Timing, scripts: float | None = None, bare: float | None = None
) -> None:
    bench.row(
        {
            "Work": work,
            "recheck": duration(ours.seconds),
            "Peak": f"{ours.peak_mb:.0f} MB",
            "Scripts": duration(scripts) if scripts else "",
            "Faster by": f"{scripts / ours.seconds:.2f}x" if scripts else "",
            "Bare": duration(bare) if bare else "",
            "Over bare": f"{ours.seconds / bare:.2f}" if bare else "",
        }
    )


def sampled(bench: Bench, name: str, generators: list[str]) -> None:
    files = bench.sample(*generators)
    if not files:
        return
    files = bench.regenerated(files)
    title = f"{name}, {len(files)} tests"
    scripts, bare = bench.scripts(files), None if name in ("cc", "mc", "mixed") else bench.bare(files)
    plain = bench.recheck(files, "--no-warm-start", cold=True)
    row(bench, f"{title}: cold, no warm starts", plain, scripts, bare)
    row(bench, f"{title}: cold", bench.recheck(files, cold=True), scripts, bare)
    row(bench, f"{title}: warm", bench.recheck(files, cold=False, repeat=3), scripts)
    row(bench, f"{title}: all stale, cold", bench.recheck(made_up.make_stale(files), cold=True), scripts)


def single_files(bench: Bench) -> None:
    by_size = sorted(bench.tests["llc"], key=lambda path: (bench.args.tests / path).stat().st_size)
    runs = {path: text.count(b"RUN: llc") for path, text in bench.sample("llc").items()}
    most_runs = max(runs, key=lambda path: runs[path])
    for name, path, repeat in [
        ("one small test", by_size[len(by_size) // 4], 5),
        ("one huge test", by_size[-1], 1),
        (f"one test, {runs[most_runs]} RUN lines", most_runs, 3),
    ]:
        files = bench.regenerated(bench.read([path]))
        scripts, bare = bench.scripts(files, repeat), bench.bare(files)
        row(bench, f"{name}: cold", bench.recheck(files, cold=True, repeat=repeat), scripts, bare)
        row(bench, f"{name}: warm", bench.recheck(files, cold=False, repeat=3), scripts)


def long_functions(bench: Bench) -> None:
    registers, count = bench.scaled(4000), bench.scaled(2000)
    lines = "".join(f"v_add_f32 v{n % 250}, v{n // 250}, v3\n\n" for n in range(count))
    run = "llvm-mc -triple=amdgcn -mcpu=gfx1100 -show-encoding %s"
    for name, files in [
        (f"MIR function of {registers:,} registers", made_up.mir_function(registers)),
        (f"mc test of {count:,} lines", made_up.test("long.s", "update_mc_test_checks.py", run, lines)),
    ]:
        row(bench, name, bench.recheck(files, cold=True, repeat=3), bench.scripts(files))


def scaling(bench: Bench) -> None:
    """recheck's own time, with the tool's output in the cache."""

    def own_share(name: str, files: Files) -> None:
        flags = ["--check", "--no-verify"]
        bench.recheck(files, *flags, cold=False)
        row(bench, f"own share: {name}", bench.recheck(files, *flags, cold=False, repeat=5))

    for size in map(bench.scaled, (20_000, 200_000)):
        own_share(f"MIR, {size:,} registers", made_up.mir_function(size))
    for size in map(bench.scaled, (2_000, 20_000)):
        body, run = made_up.constant_functions(size, check=None), "llc -mtriple=x86_64 -O0 < %s"
        own_share(f"llc, {size:,} functions", made_up.test("many.ll", made_up.LLC, run, body))
    for size in map(bench.scaled, (2_000, 20_000)):
        body = made_up.ir_function(size, "add")
        old = bench.regenerated(made_up.test("long.ll", "update_test_checks.py", "opt -S < %s", body))
        shifted = made_up.ir_function(size + 1, "add").replace("1, 0\n", "1, 1234\n", 1)
        for name, body in [
            ("one more instruction", shifted),
            ("every line changed", made_up.ir_function(size, "xor")),
        ]:
            text = re.sub(rb"(?s)  %1 = .*", body.split("\n", 1)[1].encode(), old[Path("long.ll")])
            own_share(f"opt, {size:,} instructions, {name}", {Path("long.ll"): text})


def hook(bench: Bench) -> None:
    def run(files: Files, cold: bool) -> Timing:
        return bench.recheck(files, *HOOK_FLAGS, cold=cold, repeat=5)

    files = {Path("scale.ll"): (ROOT / "testdata/demo/scale.ll").read_bytes()}
    scripts, bare = bench.scripts(files, 5), bench.bare(files)
    row(bench, "hook, one stale test: cold", run(files, cold=True), scripts, bare)
    row(bench, "hook, one stale test: warm", run(files, cold=False), scripts)
    others = {Path(f"source{n}.cpp"): b"// Not a test.\n" * 500 for n in range(1000)}
    row(bench, "hook, 1,000 files that are not tests", run(others, cold=True))


def memory(bench: Bench) -> None:
    files = bench.read(bench.tests["llc"] + bench.tests["mir"])
    row(bench, f"all {len(files):,} llc and MIR tests: cold", bench.recheck(files, cold=True))


def library(_: Bench) -> None:
    subprocess.run(["cargo", "bench", "--quiet", "-p", "recheck", "--bench", "library"], cwd=ROOT, check=True)
