# Takes tinyattn from its matrix to pip and uv, beside a real torch.
.PHONY: test-release
test-release: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_release.py
