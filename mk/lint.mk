# `make lint` checks the layout and the types, and runs the linters. `make format` mends the layout.

files_named = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
C_FILES = $(foreach kind,[ch] cpp cu cuh,$(call files_named,src tests bench examples,*.$(kind)))
SHELL_FILES = .ci/run $(call files_named,scripts tests bench .github,*.sh)
TIDY_MARKS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(MAINS) $(wildcard tests/*/*.c))

.PHONY: lint format lint-tools lint-layout lint-python lint-shell lint-c lint-symbols
lint: lint-layout lint-python lint-shell lint-c lint-symbols

lint-tools: $(TOOLS)/installed | $(MISSING_LIBRARIES)
	@$(call need,clang-tidy,clang-tidy)
	@$(call need,shellcheck,shellcheck)

lint-layout: lint-tools
	@$(TOOLS)/bin/clang-format --dry-run --Werror $(C_FILES)
	@$(TOOLS)/bin/ruff format --check --quiet

lint-python: lint-tools
	@$(TOOLS)/bin/ruff check --quiet
	@$(TOOLS)/bin/mypy --cache-dir $(BUILD)/mypy $(call files_named,src scripts bench,*.py)
	@MYPYPATH=src/verify $(TOOLS)/bin/mypy --cache-dir $(BUILD)/mypy \
		--explicit-package-bases matrices/checks
	@$(TOOLS)/bin/mypy --cache-dir $(BUILD)/mypy examples/tinyattn

lint-shell: lint-tools
	@shellcheck $(SHELL_FILES)

lint-c: $(TIDY_MARKS)

# From a static library, the linker silently takes the first of two functions of one name.
lint-symbols: $(OBJECTS)
	@$(CC) -r $^ -o $(BUILD)/all-symbols.o

define tidy
@mkdir -p $(@D)
@clang-tidy --quiet $< -- $(compile_flags) >$@.log 2>&1 || { cat $@.log; exit 1; }
@mv $@.log $@
endef

# What is built from a file stands for its headers.
$(BUILD)/tidy/src/%.ok: src/%.c $(BUILD)/src/%.o .clang-tidy | lint-tools
	$(tidy)
$(BUILD)/tidy/tests/%.ok: tests/%.c $(BUILD)/tests/% .clang-tidy | lint-tools
	$(tidy)

format: $(TOOLS)/installed
	@$(TOOLS)/bin/clang-format -i $(C_FILES)
	@$(TOOLS)/bin/ruff format --quiet
