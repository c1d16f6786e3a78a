.PHONY: test-published bench-audit

# Holds the audit against cuobjdump and auditwheel, on about 900 MB of wheels from PyPI.
test-published: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_published.py -rP $(TESTS)

bench-audit: all test-tools
	@BUILD=$(BUILD) PYTHONPATH=tests $(with_tools) python bench/audit.py
