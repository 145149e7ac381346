# A unit test is one file, NAME_test.c, named in its folder's fragment.
unit_tests =
# Those that need threads or files.
hosted_tests =
support_sources = tests/support/support.c tests/support/support.h
support_sources += tests/support/kernel.c tests/support/kernel.h
support_sources += tests/support/views.c tests/support/views.h

EXTRA_DIST += tests/conftest.py tests/pytest.ini tests/requirements.txt
EXTRA_DIST += tests/requirements-references.txt
EXTRA_DIST += tests/support/graphs.py tests/support/paths.py tests/support/phasor.py
EXTRA_DIST += tests/support/weighing.py
EXTRA_DIST += tests/support/node_cases.py tests/support/timed_graphs.py

include tests/base/local.mk
include tests/builder/local.mk
include tests/conformance/local.mk
include tests/cross/local.mk
include tests/differential/local.mk
include tests/docs/local.mk
include tests/drop_in/local.mk
include tests/extent/local.mk
include tests/fft/local.mk
include tests/fuzz/local.mk
include tests/kernels/local.mk
include tests/opencl/local.mk
include tests/models/local.mk
include tests/link/local.mk
include tests/onnx/local.mk
include tests/ops/local.mk
include tests/plan/local.mk
include tests/examples/local.mk
include tests/install/local.mk
include tests/python/local.mk
include tests/session/local.mk
include tests/runner/local.mk
include tests/signal/local.mk
include tests/stream/local.mk
include tests/quantised/local.mk
include tests/synthesis/local.mk
include tests/web/local.mk

if !ON_WASM
unit_tests += $(hosted_tests)
endif

if HAVE_CMOCKA
check_LTLIBRARIES += tests/libsupport.la
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

tests_libsupport_la_SOURCES = $(support_sources)
tests_libsupport_la_LIBTOOLFLAGS = $(compile_once)

# Only unit tests leave their libraries to this default.
LDADD = tests/libsupport.la $(FIRST_KERNELS) src/libcore.la $(PROTOBUF_C_LIBS) $(CMOCKA_LIBS) \
	$(TEST_LIBS)
AM_CPPFLAGS += $(CMOCKA_CFLAGS) $(OPENCL_CFLAGS)
