hosted_tests += tests/drop_in/layer_test
tests_drop_in_layer_test_LDADD = src/onnxruntime/liblayer.la $(LDADD)

EXTRA_DIST += tests/drop_in/check_header.py tests/drop_in/client.cc tests/drop_in/slots.cc
EXTRA_DIST += tests/drop_in/check_packages.py tests/drop_in/files.py tests/drop_in/jobs.py
EXTRA_DIST += tests/drop_in/on_windows.py tests/drop_in/windows_client.c
EXTRA_DIST += tests/drop_in/requirements.txt tests/drop_in/test_table.py
