EXTRA_DIST += tests/runner/cli.py tests/runner/conftest.py
EXTRA_DIST += tests/runner/test_runner_arrays.py tests/runner/test_runner_audio.py
EXTRA_DIST += tests/runner/test_runner_commands.py tests/runner/test_runner_csv.py
EXTRA_DIST += tests/runner/test_runner_pictures.py tests/runner/test_runner_safety.py
EXTRA_DIST += tests/runner/test_runner_stream.py
EXTRA_DIST += tests/runner/test_runner_manual.py
