"""Tests of any size, and edits to real ones."""

from __future__ import annotations

import re
from pathlib import Path

from harness import HEADER, Files

LLC = "update_llc_test_checks.py"
RISCV = "llc -mtriple=riscv64 < %s"


def make_stale(files: Files) -> Files:
    """Each file without its last check that follows another."""
    return {path: re.sub(rb"(?s)(.*\n)[^\n]*-NEXT:[^\n]*\n", rb"\1", text) for path, text in files.items()}


def make_fail(files: Files) -> Files:
    """Each file with a wrong instruction in its last check that follows another."""
    return {path: re.sub(rb"(?s)(.*-NEXT:)[^\n]*", rb"\1    bogus", text) for path, text in files.items()}


def test(name: str, script: str, run: str, body: str) -> Files:
    marker = {".ll": ";", ".mir": "#", ".s": "//"}[Path(name).suffix]
    head = f"{marker} {HEADER}{script} UTC_ARGS: --version 5\n{marker} RUN: {run} | FileCheck %s\n\n"
    return {Path(name): (head + body).encode()}


def mir_function(registers: int) -> Files:
    lines = "".join(f"    %{n + 1}:_(s32) = G_ADD %{n}, %0\n" for n in range(registers))
    body = f"---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $w0\n{lines}    RET_ReallyLR\n...\n"
    return test("long.mir", "update_mir_test_checks.py", "llc -mtriple=aarch64 -run-pass=none %s -o -", body)


def ir_function(instructions: int, operation: str) -> str:
    lines = "".join(f"  %{n + 2} = {operation} i32 %{n + 1}, {n % 97}\n" for n in range(instructions))
    return f"define i32 @f(i32 %a) {{\n  %1 = add i32 %a, 1\n{lines}  ret i32 %1\n}}\n"


def constant_functions(count: int, check: str | None = "bogus") -> str:
    """Functions that return their number. The check is for RISC-V, and wrong unless given."""

    def function(n: int) -> str:
        checks = f"; CHECK-LABEL: f{n}:\n; CHECK:       # %bb.0:\n; CHECK-NEXT:    {check}\n" if check else ""
        return f"define i32 @f{n}(i32 %a) {{\n{checks}  ret i32 {n}\n}}\n\n"

    return "".join(map(function, range(count)))


def llc_test(body: str) -> Files:
    return test("t.ll", LLC, RISCV, body)


def subtargets(runs: int, functions: int, prefix: str) -> Files:
    """RUN lines that agree on some functions only. `{}` in the prefix stands for a line's number."""
    features = ["m", "zba", "zbb", "zbs", "zicond"]
    bodies = ["mul i64 %a, %b", "mul i64 %a, 5", "and i64 %a, 65535", "or i64 %a, 4096", "add i64 %a, %b"]
    text = f"; {HEADER}{LLC} UTC_ARGS: --version 5\n"
    for n in range(runs):
        attributes = "".join(f" -mattr=+{name}" for bit, name in enumerate(features) if n >> bit & 1)
        text += f"; RUN: {RISCV}{attributes} | FileCheck %s --check-prefixes={prefix.format(n)}\n"
    for n in range(functions):
        text += f"\ndefine i64 @f{n}(i64 %a, i64 %b) {{\n  %r = {bodies[n % 5]}\n  ret i64 %r\n}}\n"
    return {Path("t.ll"): text.encode()}
