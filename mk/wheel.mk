.PHONY: test-published test-doctor bench-audit bench-wheel-size

# Holds the audit against cuobjdump and auditwheel, on about 900 MB of wheels from PyPI.
test-published: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_published.py -rP $(TESTS)

# Holds `doctor` against importing wheels from PyPI. With their requirements they take about 20 GB.
test-doctor: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_doctor_imports.py -rP $(TESTS)

bench-audit: all test-tools
	@BUILD=$(BUILD) PYTHONPATH=tests $(with_tools) python bench/audit.py

bench-wheel-size: all $(BUILD)/tests/drivers/wheel test-tools
	@BUILD=$(BUILD) PYTHONPATH=tests $(with_tools) python bench/wheel_size.py
