EXTRA_DIST += tests/conformance/scope.py tests/conformance/test_conformance.py
EXTRA_DIST += tests/conformance/test_operator_table.py
