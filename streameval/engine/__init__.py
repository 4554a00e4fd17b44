"""The incremental engine: plain typed Python that Cython compiles where it can.

Each module that has a `.pxd` file with its C types is compiled. They become one extension, which
then stands in for each of them.
"""

import sys
from importlib import import_module
from importlib.util import find_spec

COMPILED = find_spec(f"{__name__}._compiled") is not None
if COMPILED:
    _unit = import_module(f"{__name__}._compiled")
    sys.modules.update(dict.fromkeys(_unit.MODULES, _unit))
