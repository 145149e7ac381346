core_sources += src/link/link.h
