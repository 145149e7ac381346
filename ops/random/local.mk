core_sources += ops/random/random.c
