core_sources += ops/matrix/matmul.c ops/matrix/matmul.h
core_sources += ops/matrix/attention.c ops/matrix/heads.h ops/matrix/rotary.c
core_sources += ops/matrix/attend.c ops/matrix/attend.h ops/matrix/rotary.h
core_sources += ops/matrix/visible_keys.c ops/matrix/visible_keys.h
core_sources += ops/matrix/einsum.c ops/matrix/grouped.c
