"""Runs the examples on one page of the manual, in order, in the working directory.

The words after a code fence say what is done with the block:

    sh                 run by bash, which must succeed
    sh fails           run by bash, which must fail
    c                  if it has a main(), compiled against the installed library and run
    yaml               given to `weir check`
    LANGUAGE file=NAME saved under that name first
    text output        what the block before it prints (if that one fails: part of its message)
    LANGUAGE fragment  only shown: it is part of something, or needs a server or root
"""

import re
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^( *)```(\S*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?![a-z]+:)([^)#\s]*)#?([^)\s]*)\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
SECONDS_PER_BLOCK = 120

Result = subprocess.CompletedProcess[str]


class ExampleError(Exception):
    """An example does not do what its page says."""


@dataclass
class Block:
    line: int
    language: str
    words: list[str]
    text: str

    @property
    def file(self) -> str | None:
        names = [word.removeprefix("file=") for word in self.words if word.startswith("file=")]
        return names[0] if names else None


def blocks(page: str) -> Iterator[Block]:
    for match in FENCE.finditer(page):
        line = page.count("\n", 0, match.start()) + 1
        yield Block(line, match[2], match[3].split(), textwrap.dedent(match[4]))


def shell(script: str, fails: bool = False) -> Result:
    result = subprocess.run(
        ["timeout", "-k", "5", str(SECONDS_PER_BLOCK), "bash", "-eo", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    # From 124 up, the status means a timeout, a missing program or a crash.
    if result.returncode not in (range(1, 124) if fails else [0]):
        raise ExampleError(f"exit status {result.returncode}\n{result.stdout}{result.stderr}")
    return result


def save(block: Block) -> str:
    """Returns the file's name, quoted for the shell."""
    path = Path(block.file or f"line-{block.line}.{block.language}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text, encoding="utf-8")
    return shlex.quote(str(path))


def run(block: Block) -> Result | None:
    fails = "fails" in block.words
    if block.file:
        save(block)
    if "fragment" in block.words:
        return None
    if block.language == "sh":
        return shell(block.text, fails)
    if block.language == "yaml":
        return shell(f"weir check {save(block)}", fails)
    if block.language == "c" and re.search(r"\bmain\(", block.text):
        flags = "$(pkg-config --cflags --libs weir-job)"
        shell(f"cc -Wall -Wextra -Werror -o line-{block.line} {save(block)} {flags}")
        return shell(f"./line-{block.line}", fails)
    return None


def compare(expected: str, result: Result | None) -> None:
    if result is None:
        raise ExampleError("the block before this output is not run")
    if result.returncode != 0:
        if expected.strip() not in result.stderr:
            raise ExampleError(f"the message is:\n{result.stderr}")
    elif expected.splitlines() != result.stdout.splitlines():
        raise ExampleError(f"the output is:\n{result.stdout}")


def anchors(path: Path) -> set[str]:
    """The page's headings, as GitHub spells them in links."""
    headings = HEADING.findall(FENCE.sub("", path.read_text(encoding="utf-8")))
    plain = (re.sub(r"\]\([^)]*\)|[^\w -]", "", heading.lower()) for heading in headings)
    return {heading.replace(" ", "-") for heading in plain}


def broken_links(path: Path) -> Iterator[str]:
    for name, anchor in LINK.findall(FENCE.sub("", path.read_text(encoding="utf-8"))):
        linked = path.parent / (name or path.name)
        if not linked.exists() or (anchor and anchor not in anchors(linked)):
            yield f"{path}: the link to {name}#{anchor} leads nowhere"


def faults(path: Path) -> Iterator[str]:
    yield from broken_links(path)
    result = None
    for block in blocks(path.read_text(encoding="utf-8")):
        try:
            if "output" in block.words:
                compare(block.text, result)
            else:
                result = run(block)
        except ExampleError as error:
            yield f"{path}:{block.line}: {error}"
            return


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
