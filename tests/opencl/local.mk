if HAVE_OPENCL
support_sources += tests/opencl/rig.c tests/opencl/rig.h
unit_tests += tests/opencl/fft_test tests/opencl/fft_shape_test
support_sources += tests/opencl/spy.c tests/opencl/spy.h
support_sources += tests/opencl/picker.c tests/opencl/picker.h
unit_tests += tests/opencl/programs_test tests/opencl/buffers_test tests/opencl/session_test
EXTRA_PROGRAMS += $(device_tests)
endif

# These compile many programs, so only `make device-tests` builds them.
device_tests = tests/opencl/map_test
device_tests += tests/opencl/conv_test
device_tests += tests/opencl/gemm_test
device_tests += tests/opencl/index_test
device_tests += tests/opencl/move_test
device_tests += tests/opencl/normalize_test
device_tests += tests/opencl/pool_test
device_tests += tests/opencl/recurrent_test
device_tests += tests/opencl/reduce_test
device-tests: $(device_tests)
.PHONY: device-tests
CLEANFILES += $(device_tests)

on_device = -Wl,--wrap=rig_open,--wrap=rig_run,--wrap=ph_cl_compile,--wrap=ph_isa_available \
	-Wl,--wrap=_cmocka_run_group_tests
tests_opencl_conv_test_SOURCES = tests/kernels/conv_test.c tests/opencl/on_device.c
tests_opencl_conv_test_LDFLAGS = $(on_device)
tests_opencl_gemm_test_SOURCES = tests/kernels/gemm_test.c tests/opencl/on_device.c
tests_opencl_gemm_test_LDFLAGS = $(on_device)
tests_opencl_index_test_SOURCES = tests/kernels/index_test.c tests/opencl/on_device.c
tests_opencl_index_test_LDFLAGS = $(on_device)
tests_opencl_move_test_SOURCES = tests/kernels/move_test.c tests/opencl/on_device.c
tests_opencl_move_test_LDFLAGS = $(on_device)
tests_opencl_normalize_test_SOURCES = tests/kernels/normalize_test.c tests/opencl/on_device.c
tests_opencl_normalize_test_LDFLAGS = $(on_device)
tests_opencl_pool_test_SOURCES = tests/kernels/pool_test.c tests/opencl/on_device.c
tests_opencl_pool_test_LDFLAGS = $(on_device)
tests_opencl_recurrent_test_SOURCES = tests/kernels/recurrent_test.c tests/opencl/on_device.c
tests_opencl_recurrent_test_LDFLAGS = $(on_device)
tests_opencl_reduce_test_SOURCES = tests/kernels/reduce_test.c tests/opencl/on_device.c
tests_opencl_reduce_test_LDFLAGS = $(on_device)

EXTRA_DIST += tests/opencl/test_opencl.py
EXTRA_DIST += tests/opencl/conftest.py tests/opencl/test_opencl_fft.py
