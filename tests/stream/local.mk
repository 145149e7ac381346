unit_tests += tests/stream/stream_test
EXTRA_DIST += tests/stream/state-v1.hex tests/stream/stream_binding.py
EXTRA_DIST += tests/stream/test_saved_state.py tests/stream/test_stream_links.py
EXTRA_DIST += tests/stream/test_stream_signals.py
