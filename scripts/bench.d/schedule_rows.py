"""A simulation of many cores: stand-ins for llc sleep as long as the real commands took."""

from __future__ import annotations

import time
from collections import defaultdict
from pathlib import Path

from harness import HEADER, Bench, Files
from made_up import LLC, constant_functions

CORES = 64
# Sleeping longer keeps the cost of starting processes on a few real cores from deciding the result.
SLOWDOWN = 10

STAND_IN = r"""#!/bin/sh
[ "$1" = --version ] && echo 'LLVM version 22.1.0' && exit
sleep "${2#-sleep=}"
printf 'f0: # @f0\n# %%bb.0:\n\tret\n.Lfunc_end0:\n'
"""


def recorded_times(bench: Bench) -> list[list[float]]:
    """The seconds of each command of each test, slowed down."""
    times: dict[str, list[float]] = defaultdict(list)
    for path, command in bench.commands(bench.sample("llc")):
        start = time.perf_counter()
        bench.run_bare(command)
        times[path].append(SLOWDOWN * (time.perf_counter() - start))
    return list(times.values())


def sleeping_test(times: list[float]) -> bytes:
    runs = (f"; RUN: llc -mtriple=riscv64 -sleep={it:.4f} < %s | FileCheck %s\n" for it in times)
    return f"; {HEADER}{LLC} UTC_ARGS: --version 5\n{''.join(runs)}\n{constant_functions(1, 'ret')}".encode()


def many_cores(bench: Bench) -> None:
    times = recorded_times(bench)
    files: Files = {Path(f"sleeping/{n}.ll"): sleeping_test(own) for n, own in enumerate(times)}
    best = max(sum(map(sum, times)) / CORES, max(map(max, times)))
    tools = bench.new_folder({Path("llc"): STAND_IN.encode()})
    (tools / "llc").chmod(0o755)
    (tools / "FileCheck").symlink_to(bench.args.llvm_bin / "FileCheck")

    jobs, bench.args.jobs = bench.args.jobs, CORES
    bench.use_tools(tools)
    try:
        # The tests are all about one size, so the first run has nothing to go by.
        first, second = (bench.recheck(files, cold=cold).seconds for cold in (True, False))
        scripts = bench.scripts(files)
    finally:
        bench.args.jobs = jobs
        bench.use_tools(bench.args.llvm_bin)
    for name, seconds in [("no times recorded", first), ("times recorded", second)]:
        work = f"simulated -j{CORES}, {len(files)} tests: {name}"
        bench.comparison(work, seconds, "the best schedule", best)
        bench.comparison(work, seconds, "the scripts", scripts)
