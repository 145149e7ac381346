unit_tests += tests/kernels/gemm_test
unit_tests += tests/kernels/conv_test tests/kernels/pool_test
unit_tests += tests/kernels/recurrent_test
