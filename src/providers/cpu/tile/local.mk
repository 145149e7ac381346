core_sources += src/providers/cpu/tile/nest.c
core_sources += src/providers/cpu/tile/nest.h
core_sources += src/providers/cpu/tile/tiles.c
core_sources += src/providers/cpu/tile/tiles.h
core_sources += src/providers/cpu/tile/wide.c
core_sources += src/providers/cpu/tile/wide.h
