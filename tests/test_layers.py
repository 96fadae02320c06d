import ast
import re
from pathlib import Path

from gnuradio import naelgr

PACKAGE = Path(naelgr.__file__).parent
# The table in docs/architecture.md gives the order. The package's top modules lie below them all.
MANUAL = Path(__file__).parents[1] / "docs" / "architecture.md"
LAYERS = re.findall(r"^\| `(\w+)/` \|", MANUAL.read_text(), re.MULTILINE)


def imports_of(file):
    """The first name of each module that it imports, within the package or outside it."""
    place = file.relative_to(PACKAGE).parts
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = place[: -node.level] if node.level else ()
            yield (*start, *(node.module or node.names[0].name).split("."))[0]


def test_imports_point_one_way_and_the_core_needs_no_gnuradio():
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}:
        rank = -1 if file.parent == PACKAGE else LAYERS.index(file.relative_to(PACKAGE).parts[0])
        above = LAYERS[rank + 1 :] + ["gnuradio"] * (rank < LAYERS.index("blocks"))
        assert not set(imports_of(file)) & set(above), file
