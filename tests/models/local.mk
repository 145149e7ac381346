EXTRA_DIST += tests/models/ready.py tests/models/test_models.py
