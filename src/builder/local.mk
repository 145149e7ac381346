core_sources += src/builder/attribute.c src/builder/builder.c src/builder/builder.h
core_sources += src/builder/finish.c src/builder/node.c src/builder/port.c src/builder/signal.c
