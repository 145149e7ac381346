EXTRA_DIST += tests/install/consumer.c tests/install/exported-symbols.txt
EXTRA_DIST += tests/install/test_shared_library.py
