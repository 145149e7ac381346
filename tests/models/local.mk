EXTRA_DIST += tests/models/ready.py tests/models/test_models.py
EXTRA_DIST += tests/models/against_front_ends.py
