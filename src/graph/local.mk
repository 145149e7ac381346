core_sources += src/graph/fingerprint.c src/graph/fingerprint.h
core_sources += src/graph/graph.c src/graph/graph.h
core_sources += src/graph/shape.c src/graph/shape.h
core_sources += src/graph/type.c src/graph/type.h
