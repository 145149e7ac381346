hosted_tests += tests/builder/builder_test
EXTRA_DIST += tests/builder/binding.py tests/builder/test_blocks.py tests/builder/version-1.onnx
EXTRA_DIST += tests/builder/test_documented_example.py
