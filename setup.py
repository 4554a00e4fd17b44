"""Compiles the engine with Cython. Without a working C compiler, the same source runs as it is.

The modules that have a `.pxd` file are joined into one, so that calls between them are inlined.
Set STREAMEVAL_CHECKED=1 to compile with bounds checks, for testing.
"""

import ast
import os
import re
import sys
from collections import Counter
from graphlib import TopologicalSorter
from math import inf, nan
from pathlib import Path

from Cython.Compiler import Options

# Each column in an object takes room for this many dimensions. It must be set before the import.
Options.buffer_max_dims = 2

from Cython.Build import cythonize  # noqa: E402
from setuptools import Extension, setup  # noqa: E402
from setuptools.command.build_ext import build_ext  # noqa: E402
from setuptools.errors import BaseError, CCompilerError  # noqa: E402

CHECKED = os.environ.get("STREAMEVAL_CHECKED") == "1"
BUILD_FOLDER = Path("build/checked" if CHECKED else "build/fast")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "infer_types": True,
    "annotation_typing": False,  # the C types are in the .pxd files
    "auto_pickle": False,
}
SOURCES = {
    ".".join(types.with_suffix("").parts): types.with_suffix(".py")
    for types in sorted(Path("streameval/engine").rglob("*.pxd"))
    if types.stem != "records"  # it only declares
}


class BuildIfPossible(build_ext):
    """Leaves the engine uncompiled where it cannot be built, and says so."""

    def build_extension(self, extension: Extension) -> None:
        """Build the engine. Exact sums need each float operation to be rounded on its own."""
        if self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = [
                "-O0" if CHECKED else "-O3",
                "-g0",
                "-w",
                "-ffp-contract=off",
            ]
        super().build_extension(extension)

    def run(self) -> None:
        """Try to build."""
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            print(f"streameval's engine stays uncompiled: {error}", file=sys.stderr)
            self.extensions = []


class Inliner(ast.NodeTransformer):
    """Writes some values where they are used.

    C then sees a module's private numbers as constants, and counts no references to the graph.
    """

    ALIAS = "graph = self._graph"

    def __init__(self) -> None:
        """Start with the numbers of `math`."""
        self.values: dict[str, ast.expr] = {"inf": ast.Constant(inf), "nan": ast.Constant(nan)}

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        """Take out the definition of such a value."""
        self.generic_visit(node)
        name = getattr(node.targets[0], "id", "")
        is_number = not any(isinstance(part, ast.Name) for part in ast.walk(node.value))
        if (name.startswith("_") and name.isupper() and is_number) or ast.unparse(
            node
        ) == self.ALIAS:
            self.values[name] = node.value
            return None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """Forget the alias at the end of its function."""
        self.generic_visit(node)
        self.values.pop("graph", None)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        """Put a value in the place of its name."""
        return self.values.get(node.id, node)


class StatusCodes(ast.NodeTransformer):
    """Lets a C function without a result return 0, and -1 on an error, in place of `void`.

    After each call of a `void` one, Cython would have to ask the interpreter about errors.
    """

    DECLARATION = re.compile(r"\bvoid (\w+)(\([^()]*\))$", re.MULTILINE)

    def __init__(self, types: str) -> None:
        """Rewrite the declarations."""
        self.names = {name for name, _ in self.DECLARATION.findall(types)}
        self.types = self.DECLARATION.sub(r"int \1\2 except -1", types)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """Give each bare `return` the status."""
        for part in ast.walk(node) if node.name in self.names else ():
            if isinstance(part, ast.Return) and part.value is None:
                part.value = ast.Constant(0)
        return node


def joined() -> tuple[str, str]:
    """Return the code and the types of all modules, each after those that it imports."""
    trees = {name: ast.parse(path.read_text("utf-8")) for name, path in SOURCES.items()}
    imports = {
        name: [node.module for node in tree.body if getattr(node, "module", "") in trees]
        for name, tree in trees.items()
    }
    order = list(TopologicalSorter(imports).static_order())
    codes = {
        name: StatusCodes(SOURCES[name].with_suffix(".pxd").read_text("utf-8")) for name in order
    }
    statements = [
        node
        for name in order
        for node in codes[name].visit(Inliner().visit(trees[name])).body
        if getattr(node, "module", "") not in (*trees, "__future__")
    ]
    defined = Counter(
        getattr(node, "name", None) or ast.unparse(node.targets[0])
        for node in statements
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign)
    )
    if twice := [name for name, count in defined.items() if count > 1]:
        sys.exit(f"two modules of the engine define {twice}; rename one of each")
    code = ["from __future__ import annotations", f"MODULES = {order}"]
    types = ["cimport cython", "cimport streameval.engine.containers.records as records"]
    code += map(ast.unparse, statements)
    types += (codes[name].types for name in order)
    return "\n".join(code), "\n".join(types)


unit = BUILD_FOLDER / "joined/streameval/engine/_compiled.py"
unit.parent.mkdir(parents=True, exist_ok=True)
for path, text in zip((unit, unit.with_suffix(".pxd")), joined(), strict=True):
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")

setup(
    ext_modules=cythonize(
        Extension("streameval.engine._compiled", [unit.as_posix()]),
        include_path=[str(unit.parents[2]), "."],
        compiler_directives=DIRECTIVES,
    ),
    cmdclass={"build_ext": BuildIfPossible},
    options={"build": {"build_base": str(BUILD_FOLDER)}},
)
