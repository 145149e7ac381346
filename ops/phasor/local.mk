core_sources += ops/phasor/mel_filter_bank.c ops/phasor/operands.c ops/phasor/operands.h
