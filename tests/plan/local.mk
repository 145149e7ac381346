EXTRA_DIST += tests/plan/planned.py tests/plan/test_baked_transforms.py
EXTRA_DIST += tests/plan/test_plan_reuse.py tests/plan/test_rewrites.py
EXTRA_DIST += tests/plan/test_layer_rewrites.py
EXTRA_DIST += tests/plan/test_quantized_graphs.py tests/plan/test_quantized_rewrites.py
EXTRA_DIST += tests/plan/test_convolution.py
EXTRA_DIST += tests/plan/test_denormals.py tests/plan/test_halves.py tests/plan/test_meaning.py
EXTRA_DIST += tests/plan/test_thread_counts.py
EXTRA_DIST += tests/plan/test_lengths.py
