# Benchmarks want a quiet machine. BENCH takes arguments for one of the scripts.

.PHONY: bench bench-build bench-reuse
bench: bench-plan bench-audit bench-build bench-reuse

bench-build: all $(TOOLS)/installed
	@$(call need,patch,patch)
	@$(with_tools) python bench/build.py $(BUILD)/wheelmatrix $(BENCH)

bench-reuse: all $(TOOLS)/installed
	@$(call need,patch,patch)
	@$(with_tools) python bench/reuse.py $(BUILD)/wheelmatrix $(BENCH)
