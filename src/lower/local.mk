core_sources += src/lower/lower.h
