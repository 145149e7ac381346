EXTRA_DIST += tests/signal/numerics.py tests/signal/test_dft.py tests/signal/test_signal_tables.py
EXTRA_DIST += tests/signal/test_stft.py
EXTRA_DIST += tests/signal/toolkit.py tests/signal/banks.py tests/signal/framing.py
EXTRA_DIST += tests/signal/test_fftn.py tests/signal/test_fft_convolve.py tests/signal/test_psd.py
EXTRA_DIST += tests/signal/test_mel_filter_bank.py tests/signal/test_spectrogram.py
EXTRA_DIST += tests/support/spectral.py
EXTRA_DIST += tests/signal/test_toolkit_arguments.py tests/signal/test_exporter_faults.py
EXTRA_DIST += tests/signal/against_libraries.py
