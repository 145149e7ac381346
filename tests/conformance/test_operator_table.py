"""docs/reference/operators.md against the registry, and so the registry against ONNX's schemas."""

import re
import subprocess

from onnx import defs
from scope import FOREIGN_OPERATORS

from support import paths

PAGE = (paths.ROOT / "docs/reference/operators.md").read_text()
ONNX_ROWS = PAGE.split("## ai.onnx")[1].split("\n## ")[0]
ROWS = {
    name: (int(since), types)
    for name, since, types in re.findall(r"^\| (\w+) \| (\d+) \| (.*) \|$", ONNX_ROWS, re.MULTILINE)
}
GROUPS = dict(re.findall(r"^\| ([a-z]+) \| ([^|]*) \|$", PAGE, re.MULTILINE))
FIRST_OPSET = 7


def spelled_out(types):
    names = re.split(", | and ", types)
    return {t for name in names for t in (spelled_out(GROUPS[name]) if name in GROUPS else [name])}


def schemas_in_scope():
    """Each version that is in force in some opset from the first on."""
    for schema in defs.get_all_schemas_with_history():
        if schema.domain == "" and schema.name not in FOREIGN_OPERATORS:
            opset = max(schema.since_version, FIRST_OPSET)
            if defs.get_schema(schema.name, opset).since_version == schema.since_version:
                yield schema, opset


def test_the_page_is_current():
    generator = paths.BUILD / "tools" / "docs" / "operator-table"
    fresh = subprocess.run([generator], capture_output=True, text=True, check=True).stdout
    assert fresh == PAGE, "run `make operator-table`"


def test_every_version_of_every_operator_in_scope_is_there():
    missing = [(s.name, v) for s, v in schemas_in_scope() if ROWS.get(s.name, [v + 1])[0] > v]
    assert missing == []


def test_every_type_that_a_schema_allows_is_there():
    renamed, missing = {"float": "float32", "double": "float64"}, []
    for schema, opset in schemas_in_scope():
        first = (schema.inputs or schema.outputs)[0]
        allowed = {renamed.get(t, t) for t in re.findall(r"tensor\((\w+)\)", " ".join(first.types))}
        if lacking := (allowed & spelled_out("all")) - spelled_out(ROWS[schema.name][1]):
            missing.append((schema.name, opset, lacking))
    assert missing == []
