"""Fails if an include breaks the rules of the folders in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

lines = Path("docs/architecture.md").read_text(encoding="utf-8").splitlines()
rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in lines if line.startswith("| `")]
LEVELS = {folder: index for index, row in enumerate(rows) for folder in row}
PUBLIC = set(Path("cmake/public_headers.txt").read_text(encoding="utf-8").split())


def faults_of(path: Path, header: str) -> Iterator[str]:
    library, *parts = header.split("/")
    is_standard = not parts and "." not in header
    if str(path) in PUBLIC and not is_standard and header not in PUBLIC:
        yield "which is not public"
    if library != "libtune":
        return
    own = path.parts[1] if path.parts[0] == "libtune" and len(path.parts) > 2 else None
    if "detail" in parts and parts[0] != own:
        yield "which is private to its folder"
    if "detail" in parts and path.suffix == ".hpp" and "detail" not in path.parts:
        yield "and so shows it to other folders"
    if own and parts[0] != own and LEVELS.get(parts[0], len(rows)) >= LEVELS[own]:
        yield "which is not in a row above it"


faults = [
    f"{path} includes {header}, {fault}"
    for folder in ("libtune", "apps")
    for path in sorted(Path(folder).glob("**/*.[ch]pp"))
    for header in re.findall(r'#include [<"](.*)[>"]', path.read_text(encoding="utf-8"))
    for fault in faults_of(path, header)
]
sys.exit("\n".join(faults) or None)
