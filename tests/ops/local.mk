EXTRA_DIST += tests/ops/test_math_operators.py tests/ops/test_random_operators.py
EXTRA_DIST += tests/ops/test_tensor_operators.py
