core_sources += src/session/binding.c
core_sources += src/session/model.c src/session/model.h
core_sources += src/session/ports.c
core_sources += src/session/session.c src/session/session.h
