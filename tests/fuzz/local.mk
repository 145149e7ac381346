fuzz_sources = tests/fuzz/targets.c tests/fuzz/targets.h tests/fuzz/mutate.c tests/fuzz/mutate.h
fuzz_sources += tests/fuzz/load.c tests/fuzz/parsers.c tests/fuzz/run.c tests/fuzz/state.c
fuzz_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/tools/runner $(PROTOBUF_C_CFLAGS)
# The parsers come as onnx-runner has compiled them.
fuzz_parts = formats/% support/%
fuzz_objects = $(filter $(addprefix tools/runner/,$(fuzz_parts)),$(onnx_runner_OBJECTS))
fuzz_libs = $(fuzz_objects) src/libcore.la $(filter-out proto/%,$(runner_libs))
EXTRA_DIST += tests/fuzz/cases tests/fuzz/seeds.py

fuzz_cases = -DPH_FUZZ_CASES='"$(abs_srcdir)/tests/fuzz/cases"'
hosted_tests += tests/fuzz/allocation_test
tests_fuzz_allocation_test_CPPFLAGS = $(AM_CPPFLAGS) $(fuzz_cases)

if BUILD_RUNNER
unit_tests += tests/fuzz/replay_test
endif
tests_fuzz_replay_test_SOURCES = tests/fuzz/replay_test.c $(fuzz_sources)
tests_fuzz_replay_test_CPPFLAGS = $(fuzz_cppflags) $(fuzz_cases)
tests_fuzz_replay_test_LDADD = tests/libsupport.la $(fuzz_libs) $(CMOCKA_LIBS)
tests_fuzz_replay_test_DEPENDENCIES = tests/libsupport.la $(fuzz_objects) src/libcore.la

# Needs Clang; `tools/check --full fuzz` builds it.
EXTRA_PROGRAMS += tests/fuzz/fuzzer
CLEANFILES += tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.c $(fuzz_sources)
tests_fuzz_fuzzer_CPPFLAGS = $(fuzz_cppflags)
tests_fuzz_fuzzer_LDADD = $(fuzz_libs)
tests_fuzz_fuzzer_LDFLAGS = -Wc,-fsanitize=fuzzer
tests_fuzz_fuzzer_DEPENDENCIES = $(fuzz_objects) src/libcore.la
