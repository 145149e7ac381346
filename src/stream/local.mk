core_sources += src/stream/create.c
core_sources += src/stream/layout.c src/stream/layout.h
core_sources += src/stream/links.c src/stream/links.h
core_sources += src/stream/outlet.c src/stream/outlet.h
core_sources += src/stream/saved.c
core_sources += src/stream/settings.c src/stream/settings.h
core_sources += src/stream/stft.c src/stream/stft.h
core_sources += src/stream/stream.c src/stream/stream.h
