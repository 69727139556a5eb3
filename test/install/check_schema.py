"""Checks that the JSON Schema takes jobs that are right, and refuses a misspelt one.

Usage: check_schema.py SCHEMA FILE...     where a file is a job, or a page with jobs in it
"""

# The two libraries have type stubs on some machines only.
# mypy: no-warn-unused-ignores

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import jsonschema  # type: ignore
import yaml  # type: ignore

WHOLE_JOB = re.compile(r"^```yaml(?: file=\S+)?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
WRONG = ["sorce: {csv: a}", "source: {csv: {pth: a}}", "steps: [fitler: a]", "target: {csv: {mode: a}}"]


def faults(schema: Path, paths: list[Path]) -> Iterator[str]:
    validator = jsonschema.Draft7Validator(json.loads(schema.read_text(encoding="utf-8")))
    validator.check_schema(validator.schema)
    for path in paths:
        text = path.read_text(encoding="utf-8")
        for job in WHOLE_JOB.findall(text) if path.suffix == ".md" else [text]:
            for document in yaml.safe_load_all(job):
                yield from (f"{path}: {error.message}" for error in validator.iter_errors(document))
    yield from (f"it takes {job}" for job in WRONG if validator.is_valid(yaml.safe_load(job)))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])) or None)
