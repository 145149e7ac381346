unit_tests += tests/extent/extent_test
