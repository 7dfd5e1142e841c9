"""From Python's keywords to the library's requests, which declare and check them."""

import os
import sys
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from . import _core

Request = dict[str, Any]
_Documented = TypeVar("_Documented")
_PORTABLE_KEYS = {name for name, _ in _core.keywords["portable"]}

# A worker has to find this very package, wherever it was imported from, and no module that lies
# in the working folder.
_START_WORKER = "import sys; sys.path.insert(0, sys.argv.pop(1)); import libtune._worker"
_core.set_compile_worker(
    [sys.executable, "-I", "-c", _START_WORKER, os.path.dirname(os.path.dirname(__file__))]
)


def takes_keywords_of(
    command: str, but: tuple[str, ...] = ()
) -> Callable[[_Documented], _Documented]:
    """Adds a command's keywords to a docstring."""

    def document(target: _Documented) -> _Documented:
        lines = "\n".join(
            f"{name}: {text}" for name, text in _core.keywords[command] if name not in but
        )
        target.__doc__ = f"{target.__doc__}\n\nKeywords:\n{textwrap.indent(lines, '    ')}"
        return target

    return document


def portable(request: Mapping[str, Any]) -> Request:
    """The same request, with the contents of its spec and its device in place of their names."""
    described = {key: value for key, value in request.items() if key in _PORTABLE_KEYS}
    others = {key: value for key, value in request.items() if key not in _PORTABLE_KEYS}
    return {**_core.portable(described), **others}
