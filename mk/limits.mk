# Holds the largest and the worst inputs against the stated limits, and prints what each costs.
.PHONY: test-limits
test-limits: all $(BUILD)/tests/drivers/stage test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_limits.py -s $(TESTS)
