# Benchmarks want a quiet machine. BENCH takes arguments for bench/build.py.

.PHONY: bench bench-build
bench: bench-plan bench-audit bench-build

bench-build: all $(TOOLS)/installed
	@$(call need,patch,patch)
	@$(with_tools) python bench/build.py $(BUILD)/wheelmatrix $(BENCH)
