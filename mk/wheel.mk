.PHONY: test-published bench-audit

# Holds the audit against cuobjdump and auditwheel on wheels from PyPI: about 1 GB to download.
test-published: all
	$(PYTEST) tests/long/test_published.py

bench-audit: all
	$(PYTHON) bench/audit.py
