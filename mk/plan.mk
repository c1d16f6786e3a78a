# `init` writes a workflow that calls ours. In a clone from GitHub it names that clone's commit.
GITHUB_ORIGIN := $(shell [ -e .git ] && git remote get-url origin 2>/dev/null | \
	sed -nE 's|\.git$$||; s|^.*github\.com[:/]([A-Za-z0-9-]+/[A-Za-z0-9_.-]+)$$|\1|p')
ifneq ($(GITHUB_ORIGIN),)
$(BUILD)/src/cli/init.o: compile_flags += \
	-DWHEELMATRIX_HOME='"$(GITHUB_ORIGIN)@$(shell git rev-parse HEAD)"'
$(BUILD)/src/cli/init.o: $(wildcard $(shell git rev-parse --git-path logs/HEAD))
else ifdef WHEELMATRIX_HOME
$(BUILD)/src/cli/init.o: compile_flags += -DWHEELMATRIX_HOME='"$(WHEELMATRIX_HOME)"'
endif

.PHONY: bench-plan
bench-plan: all $(TOOLS)/bin/pip
	@$(TOOLS)/bin/python bench/plan.py $(BUILD)/wheelmatrix
