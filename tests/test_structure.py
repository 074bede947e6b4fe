"""What keeps the code easy to find one's way in, and that no linter checks."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import grimp
import pytest

import morelli

SOURCE = Path(morelli.__file__).parent
TREES = {
    file.relative_to(SOURCE).as_posix(): ast.parse(file.read_text("utf-8"))
    for file in SOURCE.rglob("*.py")
}


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("morelli", cache_dir=None)
    # The top package only hands out names from the others, each on first use.
    modules = graph.modules - {"morelli"}
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(modules)


def test_no_public_type_name_means_two_things():
    homes = defaultdict(list)
    for file, tree in TREES.items():
        for node in tree.body:
            target = node.targets[0] if isinstance(node, ast.Assign) else None
            name = node.name if isinstance(node, ast.ClassDef) else getattr(target, "id", "")
            if re.fullmatch(r"[A-Z]+[a-z]\w*", name):
                homes[name].append(file)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


@pytest.mark.slow
def test_sql_stands_only_in_the_collection():
    statement = re.compile(r"\b(SELECT .* FROM|INSERT .*INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b")
    packages = {
        file.partition("/")[0]
        for file, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and statement.search(str(node.value))
    }
    assert packages == {"collection"}
