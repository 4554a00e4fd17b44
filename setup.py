"""Compiles the engine with Cython. Without a working C compiler, the same source runs as it is.

Set STREAMEVAL_CHECKED=1 to compile with bounds checks, for testing.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

CHECKED = os.environ.get("STREAMEVAL_CHECKED") == "1"
BUILD_FOLDER = "build/checked" if CHECKED else "build/fast"
# One copy of Cython's own support code for all modules makes the build several times quicker.
SUPPORT_MODULE = "streameval.engine._cython_support"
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


class BuildAllOrNothing(build_ext):
    """Compiled modules call each other in C, so a part of them is of no use."""

    def run(self) -> None:
        """Build the engine, or leave it uncompiled and say so."""
        self.parallel = self.parallel or os.cpu_count()
        try:
            super().run()
        except (BaseError, CCompilerError) as error:
            print(f"streameval's engine stays uncompiled: {error}", file=sys.stderr)
            for extension in self.extensions:
                Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
            self.extensions = []

    def build_extension(self, extension: Extension) -> None:
        """Build one module. Exact sums need each float operation to be rounded on its own."""
        if self.compiler.compiler_type != "msvc":
            extension.extra_compile_args = ["-O2", "-g0", "-ffp-contract=off"]
        super().build_extension(extension)


modules = [
    Extension(".".join(types.with_suffix("").parts), [types.with_suffix(".py").as_posix()])
    for types in sorted(Path("streameval/engine").rglob("*.pxd"))
    if types.stem != "records"  # it only declares
]
support = Extension(SUPPORT_MODULE, [SUPPORT_MODULE.replace(".", "/") + ".c"])
# Cython does not see that modules depend on this file.
edited = Path("streameval/engine/containers/records.pxd").stat().st_mtime
is_stale = any(made.stat().st_mtime < edited for made in Path(BUILD_FOLDER).rglob("*.c"))

setup(
    ext_modules=cythonize(
        [*modules, support],
        build_dir=BUILD_FOLDER,
        force=is_stale,
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SUPPORT_MODULE,
    ),
    cmdclass={"build_ext": BuildAllOrNothing},
    options={"build": {"build_base": BUILD_FOLDER}},
)
