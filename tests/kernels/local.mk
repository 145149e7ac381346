unit_tests += tests/kernels/gemm_test
