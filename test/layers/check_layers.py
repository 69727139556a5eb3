"""Checks that each folder uses only the layers above it, by its includes and by its symbols.

Usage: check_layers.py BUILD_FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORD = ["value", "options", "record", "flow", "survey", "sorter"]
FILES = [f"files/{name}" for name in ("common", "input", "output", "finder", "csv", "json", "text")]
SQL = [f"sql/{name}" for name in ("common", "sqlite", "connection", "commit")]
SQL += [f"sql/{name}" for name in ("increment", "statements", "table", "copy")]
JOB = [f"job/{name}" for name in ("setup", "plan", "results", "run", "writer")]
LAYERS = [f"lib/{name}" for name in ("engine", *RECORD, "script", "steps", *FILES, *SQL, *JOB)]
MODULES = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("lib/modules/*/"))
FOLDERS = [*LAYERS, *MODULES, "tools/weir", "examples"]

# Beyond themselves these see only include/weir/, so a user's own code can do whatever they do.
CLIENTS = ["lib/steps", "lib/files", "lib/sql", "lib/job/writer", *MODULES, "tools/weir", "examples"]

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def may_use(user: str, owner: str) -> bool:
    return owner == user or (owner in LAYERS and FOLDERS.index(owner) < FOLDERS.index(user))


def is_closed_to(user: str, owner: str) -> bool:
    return any(Path(user).is_relative_to(it) and not Path(owner).is_relative_to(it) for it in CLIENTS)


def folder_of(path: Path) -> str | None:
    return next((folder for folder in FOLDERS if path.is_relative_to(ROOT / folder)), None)


def include_faults(folder: str) -> Iterator[str]:
    for source in sorted((ROOT / folder).rglob("*")):
        if source.suffix not in (".c", ".h", ".cpp"):
            continue
        for name in INCLUDE.findall(source.read_text(encoding="utf-8")):
            places = [(base / name).resolve() for base in (source.parent, ROOT / "lib")]
            owner = next((folder_of(path) for path in places if path.is_file()), None)
            if owner in (None, folder):
                continue
            if is_closed_to(folder, str(owner)) or not may_use(folder, str(owner)):
                yield f"{source.relative_to(ROOT)} includes {name}, which belongs to {owner}"


def source_of(build: Path, compiled: Path) -> Path:
    return ROOT / re.sub(r"CMakeFiles/[^/]+/|\.o$", "", str(compiled.relative_to(build)))


def symbols(build: Path, folder: str, kind: str) -> set[str]:
    sources = {path: source_of(build, path) for path in (build / Path(folder).parts[0]).rglob("*.o")}
    # A build folder keeps the objects of files that have since been removed.
    objects = [path for path, source in sources.items() if source.exists() and folder_of(source) == folder]
    if not objects:
        return set()
    command = ["nm", "--extern-only", "--format=just-symbols", kind, *map(str, objects)]
    return {name for name in subprocess.check_output(command, text=True).split() if name.startswith("weir_")}


def symbol_faults(build: Path) -> Iterator[str]:
    owners = {name: layer for layer in LAYERS for name in symbols(build, layer, "--defined-only")}
    if not owners:
        yield f"{build} holds no compiled layers"
    for folder in FOLDERS:
        for name in sorted(symbols(build, folder, "--undefined-only") & owners.keys()):
            private = name.startswith("weir__") and is_closed_to(folder, owners[name])
            if private or not may_use(folder, owners[name]):
                yield f"{folder} uses {name}, which belongs to {owners[name]}"


if __name__ == "__main__":
    faults = [fault for folder in FOLDERS for fault in include_faults(folder)]
    sys.exit("\n".join([*faults, *symbol_faults(Path(sys.argv[1]))]) or None)
