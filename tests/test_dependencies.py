import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from evals.harness import ROOT

OURS = ("app", "workers", "migrations")
SHIPPED_BY = {"pydantic_monty": ["pydantic-monty"]}  # which installs its module through a package of its own


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_the_product_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {re.match(r"[\w-]+", line)[0] for lines in lists for line in lines}
    modules = {name for folder in OURS for path in (ROOT / folder).rglob("*.py") for name in imported(path)}
    packages = packages_distributions() | SHIPPED_BY

    libraries = modules - sys.stdlib_module_names - {*OURS}
    names = {module: {each.lower().replace("_", "-") for each in packages.get(module, ())} for module in libraries}
    assert [module for module in libraries if declared.isdisjoint(names[module])] == []
