unit_tests += tests/base/base_test
