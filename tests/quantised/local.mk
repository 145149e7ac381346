EXTRA_DIST += tests/quantised/check_distances.py tests/quantised/models.py
EXTRA_DIST += tests/quantised/requirements.txt tests/quantised/transcribe.py
EXTRA_DIST += tests/quantised/whisper.py
