EXTRA_DIST += tools/check tools/lint tools/packages.txt tools/quickstart
EXTRA_DIST += tools/scripts/common.sh tools/scripts/cross.sh tools/scripts/stages.sh tools/scripts/subset
EXTRA_DIST += .clang-format .clang-tidy .mypy.ini .ruff.toml

# What tools/lint needs before it can parse the sources.
.PHONY: built-sources
built-sources: config.h $(BUILT_SOURCES)
EXTRA_DIST += tools/scripts/unused.py
