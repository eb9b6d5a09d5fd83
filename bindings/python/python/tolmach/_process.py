"""What the package does about its process: forks, exit, and the child in which adapters compile."""

import atexit
import os
import sys

from . import _native

_COMPILE = (
    "import sys; sys.path.append(sys.argv[1]); from tolmach import _native; sys.exit(_native.compile_for_parent())"
)
# The child gets no variables, since they hold keys. Some interpreters don't start without these.
_INTERPRETER_VARIABLES = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME"]
_MAX_FLUSH_SECONDS = 5


def register_hooks() -> None:
    os.register_at_fork(before=_native.before_fork, after_in_parent=_native.after_fork_in_parent)
    atexit.register(lambda: _native.flush().wait(_MAX_FLUSH_SECONDS))


def compile_command() -> list[str]:
    """The command line of the compile helper; empty in an application that has no interpreter to start."""
    interpreter = _interpreter()
    if interpreter is None:
        return []
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    variables = [f"{name}={os.environ[name]}" for name in _INTERPRETER_VARIABLES if name in os.environ]
    # `-c` puts the current folder on the path, where a `json.py` may be anybody's. `-I` would drop PYTHONHOME too.
    python = [interpreter, "-S", "-B", "-c", "import sys; del sys.path[0]; " + _COMPILE, packages]
    return ["/usr/bin/env", *variables, *python] if variables else python


def _interpreter() -> str | None:
    """Under uWSGI or in a frozen application, `sys.executable` is that program."""
    installed = os.path.join(sys.base_exec_prefix, "bin", "python{}.{}".format(*sys.version_info))
    for path in [sys.executable or "", installed]:
        if os.path.basename(path).lower().startswith("python") and os.access(path, os.X_OK):
            return path
    return None
