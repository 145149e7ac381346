EXTRA_DIST += tests/plan/planned.py tests/plan/test_baked_transforms.py
EXTRA_DIST += tests/plan/test_plan_reuse.py tests/plan/test_rewrites.py
EXTRA_DIST += tests/plan/test_layer_rewrites.py
EXTRA_DIST += tests/plan/test_convolution.py
