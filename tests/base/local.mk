unit_tests += tests/base/base_test
if ON_POSIX
unit_tests += tests/base/cgroup_test
endif
