core_sources += ops/ml/features.c ops/ml/labels.c ops/ml/linear.c ops/ml/svm.c
core_sources += ops/ml/scores.c ops/ml/scores.h
core_sources += ops/ml/forest.c ops/ml/forest.h ops/ml/forest_walk.c
core_sources += ops/ml/tree_attributes.c ops/ml/trees.c
