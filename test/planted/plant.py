"""Plants each fault of faults.txt in a copy of the tree, and checks that the tests notice it.

Every fault must still fit the code, whether it is among those tried or not. The working tree is
never changed.
"""

import argparse
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Fault:
    name: str
    path: str
    program: str
    tests: str
    right: str
    wrong: str


def read_faults() -> list[Fault]:
    faults = []
    for entry in Path(__file__).with_name("faults.txt").read_text().split("\n\n")[1:]:
        head, right, wrong = entry.strip().split("\n")
        name, path, program, tests = head.split()
        faults.append(Fault(name, path, program, tests, right[2:], wrong[2:]))
    return faults


def copy_tree(tree: Path) -> None:
    """Leaves alone what is the same already, so that it is not built again."""
    parts = ["CMakeLists.txt", "cmake", "examples", "include", "lib", "test", "tools"]
    names = {path.relative_to(ROOT) for part in parts
             for path in [ROOT / part, *(ROOT / part).rglob("*")] if path.is_file()}
    for path in tree.rglob("*"):
        if path.is_file() and path.relative_to(tree) not in names:
            path.unlink()
    for name in names:
        copy, content = tree / name, (ROOT / name).read_bytes()
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod((ROOT / name).stat().st_mode)


def passes(build: Path, fault: Fault) -> bool:
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", build, "--parallel", jobs, "--target", fault.program],
                   check=True, stdout=subprocess.DEVNULL)
    options = (["pipelines"] if fault.program == "stress-engine"
               else ["--jobs", "1", "--fail-fast", "--filter"])
    command = [str(build / "bin" / fault.program), *options, fault.tests]
    return subprocess.run(command, capture_output=True).returncode == 0


def try_fault(tree: Path, build: Path, fault: Fault) -> str:
    path = tree / fault.path
    text = path.read_text()
    path.write_text(text.replace(fault.right, fault.wrong))
    try:
        return "SURVIVED" if passes(build, fault) else "caught"
    finally:
        path.write_text(text)


def fits(fault: Fault) -> bool:
    path = ROOT / fault.path
    return path.exists() and path.read_text().count(fault.right) == 1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the copy and its build, and is reused")
    parser.add_argument("names", nargs="*", help="the faults to try; by default all")
    parser.add_argument("--sample", type=int, help="try only so many, chosen by the seed")
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    faults = read_faults()
    if stale := [fault.name for fault in faults if not fits(fault)]:
        sys.exit(f"These no longer fit the code, so change them in faults.txt: {', '.join(stale)}")
    faults = [fault for fault in faults if not arguments.names or fault.name in arguments.names]
    if arguments.sample:
        faults = random.Random(arguments.seed).sample(faults, arguments.sample)

    folder = arguments.folder.resolve()
    tree, build = folder / "tree", folder / "build"
    copy_tree(tree)
    subprocess.run(["cmake", "-S", tree, "-B", build, "-G", "Ninja", "-DWEIR_TESTS=ON",
                    "-DCMAKE_BUILD_TYPE=None", "--log-level=WARNING"], check=True)

    # Tests that fail anyway would seem to catch everything.
    for fault in {(fault.program, fault.tests): fault for fault in faults}.values():
        if not passes(build, fault):
            sys.exit(f"{fault.program} fails {fault.tests} with nothing planted")

    caught = 0
    for fault in faults:
        outcome = try_fault(tree, build, fault)
        caught += outcome == "caught"
        print(f"{fault.name}: {outcome}", flush=True)
    print(f"{caught} of {len(faults)} caught")
    return 0 if faults and caught == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
