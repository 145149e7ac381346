unit_tests += tests/kernels/gemm_test tests/kernels/bytes_test tests/kernels/packed_test
unit_tests += tests/kernels/conv_test tests/kernels/pool_test
unit_tests += tests/kernels/recurrent_test tests/kernels/stop_test
unit_tests += tests/kernels/move_test tests/kernels/index_test tests/kernels/map_test
unit_tests += tests/kernels/accuracy_test tests/kernels/reduce_test tests/kernels/normalize_test
EXTRA_DIST += tests/kernels/test_openblas.py
