EXTRA_DIST += tests/docs/against_the_tutorial.py tests/docs/test_links.py
