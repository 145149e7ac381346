unit_tests += tests/fft/kernel_test
EXTRA_DIST += tests/fft/reference.h
