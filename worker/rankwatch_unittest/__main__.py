"""Runs a module or a script as Python itself would, and follows the suites that it runs.

    python -m rankwatch_unittest MODULE ARGUMENTS...
    python FOLDER/rankwatch_unittest/__main__.py SCRIPT ARGUMENTS...

This file must load on any Python 3: where the rest cannot work, it says so and stands aside.
"""

import os
import sys


def main() -> None:
    is_module = bool(__package__)
    own_folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # The user's folder must not shadow the library that this imports, and -I hides PYTHONPATH.
    users_path = sys.path[:]
    has_first_folder = not (sys.flags.isolated or getattr(sys.flags, "safe_path", False))
    sys.path[:] = users_path[has_first_folder:] + [own_folder]
    from rankwatch_session import stand_aside, why_python_is_unsupported

    from rankwatch_unittest.launch import run_module, run_script

    del sys.argv[0]
    socket, unsupported = os.environ.get("RANKWATCH_SOCKET"), why_python_is_unsupported()
    if socket and not unsupported:
        from rankwatch_unittest.program import Program
    if has_first_folder and not is_module:
        users_path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    sys.path[:] = users_path

    run = run_module if is_module else run_script
    if socket and unsupported:
        stand_aside(socket, unsupported)
    if socket and not unsupported:
        Program(socket, sys.argv[0], is_module).run(run)
    else:
        run()


main()
