# Installing and packing wheelmatrix itself. docs/installation.md describes these targets.

PREFIX ?= /usr/local
INSTALL_UV ?= $(if $(shell command -v uv),no,yes)
uv_to_install := $(if $(filter yes,$(INSTALL_UV)),$(BUILD)/uv)
pack = python3 -B scripts/packaging/wheelmatrix_archives.py

.PHONY: install uninstall wheel wheel-windows sdist docs pictures check-libraries test-install

# Through the environment, a folder's name needs no quoting.
install uninstall: export install_destdir = $(DESTDIR)
install uninstall: export install_prefix = $(PREFIX)

install: programs $(uv_to_install)
	@scripts/install.sh "$$install_destdir" "$$install_prefix" $(BUILD) $(uv_to_install)
	@printf 'Installed %s/bin/wheelmatrix\n' "$$install_destdir$$install_prefix"

uninstall:
	@scripts/install.sh "$$install_destdir" "$$install_prefix" --remove

wheel: programs
	@$(call need,patchelf,patchelf)
	@$(call need,python3,python3)
	@$(pack) linux $(BUILD) $(BUILD)/packages

wheel-windows: windows
	@$(call need,python3,python3)
	@$(pack) windows $(BUILD)/windows/wheelmatrix-$(VERSION)-windows-x86_64.zip $(BUILD)/packages

test-windows: wheel-windows

sdist:
	@$(call need,python3,python3)
	@$(pack) sdist $(BUILD)/packages

docs: programs
	$(BUILD)/wheelmatrix help --format markdown >$(BUILD)/commands.md
	@mv $(BUILD)/commands.md docs/commands.md

pictures: all $(TOOLS)/bin/pip
	@$(TOOLS)/bin/python scripts/pictures.py docs/pictures --program $(BUILD)/wheelmatrix

# Says what `make` would install, and installs nothing.
check-libraries:
ifneq ($(MISSING_LIBRARIES),)
	@for tool in $(firstword $(CC)) g++ $(PKG_CONFIG); do \
		command -v $$tool >/dev/null || lacking="$$lacking $$tool"; done; \
	for package in $(PACKAGES); do \
		$(PKG_CONFIG) --exists $$package 2>/dev/null || lacking="$$lacking $$package"; done; \
	printf '%s\n' "To build wheelmatrix, this machine lacks:$$lacking" \
		"Install them with their headers, and try again. On Debian or Ubuntu:" \
		"    sudo apt-get install $(strip $(DEBIAN_PACKAGES)) libcurl4-openssl-dev" \
		"A release's wheel needs none of them." >&2
	@exit 1
endif

# Compiles the program anew for each way of installing it from source.
test-install: test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_install_from_source.py $(TESTS)
