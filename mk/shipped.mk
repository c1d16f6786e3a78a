# Builds tinyattn against the real torch, and applies each shipped patch to its real source.
.PHONY: test-shipped test-guides
test-shipped: all $(BUILD)/tests/drivers/stage test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_shipped.py tests/long/test_guides.py \
		-m "not slow" $(TESTS)

test-guides: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_guides.py $(TESTS)

# Builds llama-cpp-python through a deadline, and installs it in a Debian 11 root.
.PHONY: test-llama
test-llama: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_llama.py $(TESTS)

# Compiles files with and without Python's headers against the real torch, under two Pythons.
.PHONY: test-reuse
test-reuse: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_real_reuse.py tests/long/test_real_stable_abi.py \
		tests/long/test_stable_abi_verdicts.py $(TESTS)

# Rewrites the rows of the catalogue's table for the recipes that were built into the folders FROM.
.PHONY: catalogue
FROM ?= wheelhouse
catalogue: $(TOOLS)/installed
	@$(TOOLS)/bin/python bench/catalogue.py --page docs/catalogue.md $(FROM)
