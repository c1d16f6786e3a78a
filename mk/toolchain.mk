# Builds tinyattn with many real torch releases and toolkits. Downloads about 15 GB, and needs root
# for debootstrap.
.PHONY: test-toolchains
test-toolchains: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_toolchains.py -rP $(TESTS)
