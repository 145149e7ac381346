EXTRA_DIST += tests/differential/builder.py tests/differential/forms.py
EXTRA_DIST += tests/differential/oracle.py tests/differential/recipes_control.py
EXTRA_DIST += tests/differential/recipes_math.py tests/differential/recipes_nn.py
EXTRA_DIST += tests/differential/recipes_signal.py tests/differential/recipes_tensor.py
EXTRA_DIST += tests/differential/test_differential.py tests/differential/trial.py
EXTRA_DIST += tests/differential/test_bad_operands.py tests/differential/recipes_exported.py
EXTRA_DIST += tests/differential/recipes_sequence.py tests/differential/rulings.py
