EXTRA_DIST += tests/signal/numerics.py tests/signal/test_dft.py tests/signal/test_signal_tables.py
EXTRA_DIST += tests/signal/test_stft.py
