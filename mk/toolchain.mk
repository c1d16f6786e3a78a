# Builds tinyattn with many real torch releases and toolkits. Downloads about 15 GB, and needs root
# for debootstrap.
.PHONY: test-toolchains
test-toolchains: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_toolchains.py -rP $(TESTS)

# The toolchain's seeded faults, twenty times as many as `make test` tries.
.PHONY: test-toolchain-faults
test-toolchain-faults: $(BUILD)/tests/drivers/toolchain test-tools
	@BUILD=$(BUILD) FAULT_ROUNDS=20 $(with_tools) pytest tests/e2e/test_toolchain_faults.py $(TESTS)
