core_sources += src/link/census.c src/link/check.c src/link/flatten.c src/link/link.c
core_sources += src/link/link.h src/link/linker.h src/link/scope.c src/link/sort.c
core_sources += src/link/attribute_kinds.c src/link/exporters.c
