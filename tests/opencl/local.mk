if HAVE_OPENCL
support_sources += tests/opencl/rig.c tests/opencl/rig.h
unit_tests += tests/opencl/fft_test tests/opencl/fft_shape_test
endif
