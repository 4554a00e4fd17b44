"""Prints pip constraints that hold what users install to its lowest declared release series."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = (project["optional-dependencies"][name] for name in ("flink", "kafka", "xlsx"))
for requirements in (project["dependencies"], *extras):
    print(*(f"{one.replace('>=', '==')}.*" for one in requirements), sep="\n")
