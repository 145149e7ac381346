core_sources += ops/phasor/bins.c ops/phasor/fft_convolve.c ops/phasor/fftn.c
core_sources += ops/phasor/mel_filter_bank.c ops/phasor/operands.c ops/phasor/operands.h
core_sources += ops/phasor/psd.c ops/phasor/spectrogram.c
