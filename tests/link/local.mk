EXTRA_DIST += tests/link/test_control_flow.py tests/link/test_functions.py
EXTRA_DIST += tests/link/test_graphs.py tests/link/test_large_graphs.py tests/link/test_limits.py
EXTRA_DIST += tests/link/test_unsupported.py tests/link/test_versions.py
EXTRA_DIST += tests/link/test_attributes.py
