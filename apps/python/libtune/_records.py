"""The types that answers are made of."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

Value = bool | int | float | str
Config = dict[str, Value]
Path = str | PathLike[str]
Spec = Path | Mapping[str, Any]
Compiler = Callable[[list[Config]], Iterable[Mapping[str, Any] | None]]


class Error(ValueError):
    """Bad input, or a job that cannot be done."""


class Record(dict[str, Any]):
    """A dict with the fields of the command's JSON, which can also be read as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def columns(self, of: str = "results") -> dict[str, Any]:
        """A list of records as NumPy arrays: one for each parameter, and each plain field."""
        import numpy

        rows = self[of]
        if not rows:
            return {}
        fields = [name for name, value in rows[0].items() if not isinstance(value, dict | list)]
        columns = {name: [row["config"][name] for row in rows] for name in rows[0]["config"]}
        for name in fields:
            title = "result_" + name if name in columns else name
            columns[title] = [row[name] for row in rows]
        return {name: numpy.array(values) for name, values in columns.items()}
