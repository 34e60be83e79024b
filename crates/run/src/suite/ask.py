"""Loads a lit configuration, and prints it as JSON for each chain of local ones on stdin.

The argument is JSON too: where lit is, and the root to start from.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import copy
import importlib
import inspect
import io
import json
import os
import runpy
import shlex
import shutil
import sys
import traceback
from typing import Any

# The programs that the configuration wanted to run, and that are not built.
missing_programs: list[str] = []


def tolerate_partial_build() -> None:
    """LLVM's configuration stops without `count`, `not` or `llvm-config`, which most tests never call."""
    tool = importlib.import_module("lit.llvm.subst").ToolSubst
    llvm = importlib.import_module("lit.llvm.config").LLVMConfig
    resolve, get_output = tool.resolve, llvm.get_process_output

    def resolve_or_warn(self: Any, *args: Any) -> Any:
        if self.unresolved == "fatal":
            self.unresolved = "warn"
        return resolve(self, *args)

    def get_output_if_built(self: Any, command: list[str]) -> Any:
        if shutil.which(command[0], path=self.config.environment.get("PATH")):
            return get_output(self, command)
        missing_programs.append(command[0])
        return "", ""

    tool.resolve, llvm.get_process_output = resolve_or_warn, get_output_if_built


def lit_options() -> argparse.Namespace:
    """The options in LIT_OPTS that reach a configuration."""
    parser = argparse.ArgumentParser("LIT_OPTS", add_help=False)
    parser.add_argument("-D", "--param", action="append", default=[])
    parser.add_argument("--path", action="append", default=[])
    return parser.parse_known_args(shlex.split(os.environ.get("LIT_OPTS", "")))[0]


class StandIn:
    """A configuration in which every setting that only CMake knows is empty."""

    def __init__(self, targets: list[str], triple: str | None, features: list[str]) -> None:
        self.root, self.pipefail = self, True
        self.targets, self.targets_to_build = set(targets), " ".join(targets)
        self.target_triple = self.host_triple = triple or ""
        self.available_features = set(features)
        self.substitutions: list[tuple[str, str]] = []
        self.environment: dict[str, str] = {}
        self.excludes: set[str] = set()
        self.suffixes: set[str] = set()

    def __getattr__(self, name: str) -> str:
        if name.startswith("__"):
            raise AttributeError(name)
        return ""

    def load_from_path(self, path: str, lit_config: object) -> None:
        with open(path, "rb") as file:
            statements = ast.parse(file.read(), path).body
        names = {"config": self, "lit_config": lit_config, "__file__": path, "os": os, "sys": sys}
        for statement in statements:
            code = compile(ast.Module([statement], []), path, "exec")
            try:
                with contextlib.suppress(Exception):
                    exec(code, names)  # noqa: S102 - a configuration is code
            except SystemExit:
                return


class Unavailable(Exception):
    """Holds the answer for a suite that is sound, but cannot be loaded here."""


def new_lit_config(parameters: dict[str, Any]) -> Any:
    """The arguments differ between releases. Those that are not given here are off."""
    lit_config = importlib.import_module("lit.LitConfig").LitConfig
    options = lit_options()
    parameters.update(text.partition("=")[::2] for text in options.param)
    given: dict[str, object] = {"progname": "lit", "diagnostic_level": "note", "params": parameters}
    given.update(path=options.path, valgrindArgs=[])
    arguments = inspect.signature(lit_config).parameters.values()
    needed = [it.name for it in arguments if it.default is it.empty]
    return lit_config(**{name: given.get(name, False) for name in needed})


def load_suite(file: str, site: str | None, parameters: dict[str, Any]) -> tuple[Any, Any, Any]:
    """Returns the configuration, lit's own, and the suite."""
    try:
        lit_config = new_lit_config(parameters)
    except ImportError:
        raise Unavailable("lacks_lit") from None
    with contextlib.suppress(ImportError, AttributeError):
        tolerate_partial_build()
    mapped = parameters.get("config_map", {}).items()
    site = next((to for source, to in mapped if os.path.realpath(source) == file), site)
    folder = os.path.dirname(file)
    is_source = site is None and not os.path.basename(file).startswith("lit.site.")
    if is_source and os.path.exists(os.path.join(folder, "lit.site.cfg.py.in")):
        raise Unavailable({"lacks_site": file})

    config = importlib.import_module("lit.TestingConfig").TestingConfig.fromdefaults(lit_config)
    try:
        config.load_from_path(site or file, lit_config)
    except SystemExit as error:
        # A site configuration adds settings, and initializes `lit.llvm.llvm_config`.
        cause = error.__context__
        lacks_setting = str(cause).startswith(("'TestingConfig' object", "'NoneType' object"))
        if is_source and isinstance(cause, AttributeError) and lacks_setting:
            raise Unavailable({"lacks_site": file}) from None
        raise
    suite = {
        "name": config.name,
        "source_root": os.path.realpath(config.test_source_root or folder),
        "exec_root": os.path.realpath(config.test_exec_root or folder),
    }
    return config, lit_config, suite


def describe(config: Any, suite: object) -> dict[str, object]:
    extra = getattr(config.test_format, "extra_substitutions", [])
    return {
        "suite": suite,
        "unsupported": bool(config.unsupported),
        "features": sorted(map(str, config.available_features)),
        "limit_to_features": sorted(map(str, config.limit_to_features)),
        "substitutions": [
            (str(pattern), str(value), type(value).__name__ == "SubstituteCaptures")
            for pattern, value in [*extra, *config.substitutions]
        ],
        "pipefail": bool(config.pipefail),
        "lacks_features": bool(missing_programs),
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None) or None,
        "environment": {str(name): str(value) for name, value in config.environment.items()},
        "excludes": sorted(map(str, config.excludes)),
        "suffixes": sorted(map(str, config.suffixes)),
    }


class Root:
    """The root configuration, which is loaded for the first request."""

    def __init__(self, lit: dict[str, str | None], kind: dict[str, Any]) -> None:
        self.launcher, self.package, self.kind = lit["launcher"], lit["package"], kind
        self.parameters: dict[str, Any] = {"build_mode": lit["build_mode"]} if lit["build_mode"] else {}
        self.loaded: tuple[Any, Any, Any] | None = None

    def load(self) -> tuple[Any, Any, Any]:
        if self.package:
            sys.path.insert(0, self.package)
        if self.launcher:
            # As when Python runs it, so that a link to `lit.py` finds the package beside that.
            sys.path.insert(0, os.path.dirname(os.path.realpath(self.launcher)))
            with contextlib.suppress(ImportError):
                self.parameters.update(runpy.run_path(self.launcher).get("builtin_parameters", {}))
        if "suite" in self.kind:
            return load_suite(**self.kind["suite"], parameters=self.parameters)
        return StandIn(**self.kind["stand_in"]), None, None

    def loading(self, local_files: list[str]) -> object:
        said = io.StringIO()
        try:
            with contextlib.redirect_stderr(said):
                self.loaded = self.loaded or self.load()
                config, lit_config, suite = self.loaded
                config = copy.deepcopy(config) if local_files else config
                for file in local_files:
                    config.load_from_path(file, lit_config)
                return {"loaded": describe(config, suite)}
        except Unavailable as error:
            return error.args[0]
        except SystemExit as error:
            # lit has printed its reason, after any notes.
            reason = said.getvalue().rpartition("fatal: ")[2]
            return {"failed": reason or f"it exits with {error.code}"}
        except Exception:  # noqa: BLE001 - whatever it raises is its answer
            return {"failed": traceback.format_exc()}


def main() -> None:
    # A configuration, and what it starts, must not share the two streams.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    root = Root(*json.loads(sys.argv.pop()))
    for request in requests:
        loading = root.loading(json.loads(request))
        mapped = sorted(root.parameters.get("config_map", {}))
        reply = {"loading": loading, "mapped": mapped}
        print(json.dumps(reply, ensure_ascii=False), file=replies, flush=True)


main()
