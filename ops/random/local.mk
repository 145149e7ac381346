core_sources += ops/random/dropout.c ops/random/random.c
