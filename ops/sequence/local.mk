core_sources += ops/sequence/map.c ops/sequence/sequence.c
