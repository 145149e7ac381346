EXTRA_DIST += tests/ops/test_math_operators.py tests/ops/test_random_operators.py
EXTRA_DIST += tests/ops/test_tensor_operators.py
EXTRA_DIST += tests/ops/test_matrix_operators.py tests/ops/test_quantize_operators.py
EXTRA_DIST += tests/ops/test_recurrent_operators.py tests/support/peer.py
EXTRA_DIST += tests/ops/test_window_operators.py tests/ops/test_normalization_operators.py
EXTRA_DIST += tests/ops/test_resize_operators.py
