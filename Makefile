BUILD ?= build
# A cross build names another folder of src/os, and what its programs' names end in.
PLATFORM ?= linux
EXE ?=
PKG_CONFIG ?= pkg-config
SYSTEM_LIBRARIES ?= -lstdc++ -lm -pthread
CFLAGS ?= -O2 -g
PACKAGES := glib-2.0 jansson libcrypto libzstd libgit2 libcurl yaml-0.1 libarchive liblz4 \
	libzip libisal
# CI passes WERROR=-Werror. A newer compiler's new warning must not stop a user's build.
WARNINGS = -Wall -Wextra $(WERROR)
VERSION := $(shell sed -n 's/.*VERSION "\(.*\)"/\1/p' src/base/version.h)

# Expanded late: on a new machine the libraries arrive only while make runs.
package_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
compile_flags = -std=c11 -D_GNU_SOURCE -Isrc $(package_flags)
libraries = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) $(SYSTEM_LIBRARIES)

MAINS := src/cli/main.c src/shim/main.c
SOURCES := $(filter-out $(MAINS),$(wildcard src/*/*.c)) $(wildcard src/os/$(PLATFORM)/*.c)
ASSETS := $(sort $(shell find src -type f ! -name '*.[ch]' ! -name '*.pyc'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/assets.o
PROGRAMS := $(BUILD)/wheelmatrix$(EXE) $(BUILD)/wheelmatrix-shim$(EXE)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%$(EXE),$(wildcard tests/unit/test_*.c))

.PHONY: all programs unit-tests test test-slow demo dist clean
.DELETE_ON_ERROR:
all: programs
programs: $(PROGRAMS)
unit-tests: $(UNIT_TESTS)

include scripts/setup.mk

# TESTS takes pytest's arguments, as in TESTS="-k patch". Two files run at a time, in the order that
# tests/conftest.py gives them.
suite = pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(TESTS)
test: all unit-tests test-tools
	@echo "The tests marked slow are left to 'make test-slow'."
	@BUILD=$(BUILD) $(with_tools) $(suite) -m "not slow"

test-slow: all unit-tests test-tools
	@BUILD=$(BUILD) $(with_tools) $(suite) -m slow

demo: all $(TOOLS)/bin/pip
	$(BUILD)/wheelmatrix build matrices/tinyattn.yml --out wheelhouse
	@$(TOOLS)/bin/python scripts/demo_install.py wheelhouse $(BUILD)/demo

dist: $(PROGRAMS) $(BUILD)/uv
	@$(call need,patchelf,patchelf)
	@scripts/dist.sh $(BUILD) wheelmatrix-$(VERSION)-linux-$$(uname -m)

$(BUILD)/src/%.o: src/%.c | $(MISSING_LIBRARIES)
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(compile_flags) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/assets.o: $(ASSETS) scripts/embed.sh | $(MISSING_LIBRARIES)
	@mkdir -p $(@D)
	@scripts/embed.sh $(ASSETS) | $(CC) -Isrc -x c -c - -o $@

$(BUILD)/libwheelmatrix.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/wheelmatrix$(EXE): $(BUILD)/src/cli/main.o $(BUILD)/libwheelmatrix.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(libraries) -o $@

$(BUILD)/wheelmatrix-shim$(EXE): $(BUILD)/src/shim/main.o $(BUILD)/libwheelmatrix.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(libraries) -o $@

$(BUILD)/tests/unit/%$(EXE): tests/unit/%.c $(BUILD)/libwheelmatrix.a
	@mkdir -p $(@D)
	@$(CC) $(compile_flags) $(CFLAGS) $(LDFLAGS) -MMD -MP -MF $@.d $(filter-out %.h,$^) \
		$(libraries) -o $@

clean:
	rm -rf $(BUILD)

include $(wildcard mk/*.mk)
-include $(OBJECTS:.o=.d) $(MAINS:%.c=$(BUILD)/%.d) $(UNIT_TESTS:=.d)
