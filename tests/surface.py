"""Lists the public names, parameters and flags. `stored/released.json` is its output for a release.

Usage: python tests/surface.py
"""

import ast
import importlib
import inspect
import json
from pathlib import Path

import typer

import streameval
from streameval.cli import app


def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # an exception's constructor
        return []
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in found
        if one.name != "self"
    ]


def python_names():
    for module in ("streameval", "streameval.measures", "streameval.constraints"):
        for name in importlib.import_module(module).__all__:
            value = getattr(importlib.import_module(module), name)
            yield f"{module}.{name}", parameters(value) if callable(value) else []
            if inspect.isclass(value):
                for base in value.__mro__[1:]:
                    if base.__module__ in ("builtins", "streameval.errors"):
                        yield f"{module}.{name} is a {base.__name__}", []
                for member, held in inspect.getmembers(value):
                    if not member.startswith("_") and not hasattr(Exception, member):
                        yield (
                            f"{module}.{name}.{member}",
                            parameters(held) if callable(held) else [],
                        )


def flink_names():
    """It is read from the source, since importing it needs Flink."""
    path = Path(streameval.__file__).parent / "integrations" / "flink.py"
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield f"flink.{node.name}", parameters(eval(f"lambda {bare(node.args)}: None"))


def bare(arguments):
    for argument in (*arguments.args, *arguments.kwonlyargs):
        argument.annotation = None
    return ast.unparse(arguments)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            takes_a_value = not getattr(option, "is_flag", False)
            for flag in (*option.opts, *option.secondary_opts):
                yield f"streameval {name} {flag}{' VALUE' * takes_a_value}", []


def surface():
    return dict(sorted([*python_names(), *flink_names(), *flags()]))


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in surface().items())
    print("{\n" + ",\n".join(lines) + "\n}")
