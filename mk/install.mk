.PHONY: docs
docs: programs
	$(BUILD)/wheelmatrix help --format markdown >docs/commands.md
