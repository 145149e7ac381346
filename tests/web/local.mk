EXTRA_DIST += tests/web/check_browser.py tests/web/check_package.py tests/web/check_streams.py
EXTRA_DIST += tests/web/check_subset.py tests/web/conftest.py tests/web/interface.test.js
EXTRA_DIST += tests/web/package.json tests/web/serve.js tests/web/count-garbage.js
