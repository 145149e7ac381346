unit_tests += tests/fft/kernel_test tests/fft/lengths_test
hosted_tests += tests/fft/plan_test
EXTRA_DIST += tests/fft/reference.h tests/fft/fft_binding.py
EXTRA_DIST += tests/fft/test_fft_accuracy.py tests/fft/test_fft_numpy.py
support_sources += tests/support/fft_case.c tests/support/fft_case.h
