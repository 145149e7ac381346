EXTRA_DIST += tests/synthesis/check_voices.py tests/synthesis/requirements.txt
EXTRA_DIST += tests/synthesis/voices.py
