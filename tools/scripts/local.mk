EXTRA_DIST += tools/lint tools/packages.txt tools/scripts/common.sh
EXTRA_DIST += .clang-format .clang-tidy .mypy.ini .ruff.toml

# What tools/lint needs before it can parse the sources.
.PHONY: built-sources
built-sources: config.h $(BUILT_SOURCES)
