"""Runs what `sys.argv[0]` names as `__main__`. This file must load on any Python 3."""

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from pkgutil import get_importer
from types import ModuleType

# Python would empty the replaced module while its code is still running.
replaced = []  # type: list[ModuleType]


def new_main() -> ModuleType:
    """runpy's functions put the old one back, which exit handlers and threads would then meet."""
    replaced.append(sys.modules["__main__"])
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    return main


def run_module() -> None:
    new_main()
    vars(runpy)["_run_module_as_main"](sys.argv[0])  # What -m itself calls.


def run_script() -> None:
    path = os.path.join(os.getcwd(), sys.argv[0]) if sys.version_info[:2] > (3, 8) else sys.argv[0]
    names = vars(new_main())
    if get_importer(path):  # A folder or a zip file, with a __main__.py in it.
        has_first_folder = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
        sys.path[:has_first_folder] = [path]
        vars(runpy)["_run_module_as_main"]("__main__", alter_argv=False)
    elif path.endswith(".pyc"):
        compiled = SourcelessFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=compiled)
        exec(compiled.get_code("__main__") or "", names)
    else:
        loader = SourceFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=loader)
        exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), names)
