core_sources += src/extent/arithmetic.c
core_sources += src/extent/compare.c
core_sources += src/extent/extent.h
core_sources += src/extent/extents.c src/extent/extents.h
core_sources += src/extent/formula.c src/extent/formula.h
core_sources += src/extent/sheet.c src/extent/sheet.h
core_sources += src/extent/text.c
core_sources += src/extent/value.h
