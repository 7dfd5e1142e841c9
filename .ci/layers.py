"""Fails if an include breaks the order of the folders in docs/architecture.md."""

import re
import sys
from pathlib import Path

lines = Path("docs/architecture.md").read_text(encoding="utf-8").splitlines()
rows = [re.findall(r"`(\w+)`", line.split("|")[1]) for line in lines if line.startswith("| `")]
level = {folder: index for index, row in enumerate(rows) for folder in row}
faults = []
for path in sorted(Path("libtune").glob("*/**/*.[ch]pp")):
    own = path.parts[1]
    is_public = path.suffix == ".hpp" and "detail" not in path.parts
    for header in re.findall(r"#include <(.*)>", path.read_text(encoding="utf-8")):
        library, *parts = header.split("/")
        if library == "libtune" and parts[0] != own and level[parts[0]] >= level[own]:
            faults.append(f"{path} includes {header}, which is not in a row above it")
        if is_public and parts and (library != "libtune" or "detail" in parts):
            faults.append(f"{path} is public, but includes {header}")
sys.exit("\n".join(faults) or None)
