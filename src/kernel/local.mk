core_sources += src/kernel/constant.c
core_sources += src/kernel/operator.c src/kernel/operator.h
core_sources += src/kernel/primitive.h
core_sources += src/kernel/provider.c src/kernel/provider.h
core_sources += src/kernel/run.c src/kernel/run.h
core_sources += src/kernel/store.c src/kernel/store.h
core_sources += src/kernel/view.c src/kernel/view.h
core_sources += src/kernel/recurrent.h
