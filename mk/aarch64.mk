# The Linux aarch64 programs, cross-built and tested under qemu-user. See CONTRIBUTING.md.

aarch64_sysroot = $(shell scripts/cross/provide.sh aarch64-sysroot --name)
aarch64_pkg_config = PKG_CONFIG_SYSROOT_DIR=$(aarch64_sysroot) \
	PKG_CONFIG_LIBDIR=$(aarch64_sysroot)/usr/lib/aarch64-linux-gnu/pkgconfig:$(aarch64_sysroot)/usr/share/pkgconfig \
	pkg-config
# A compiler cache in CC serves this build too.
aarch64_make = $(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 MISSING_LIBRARIES= \
	CC="$(filter %ccache,$(CC)) aarch64-linux-gnu-gcc --sysroot=$(aarch64_sysroot)" \
	AR=aarch64-linux-gnu-ar PKG_CONFIG="$(aarch64_pkg_config)"

.PHONY: aarch64 aarch64-sysroot aarch64-unit-tests test-aarch64
aarch64-sysroot:
	@$(call need,pkg-config,pkg-config)
	@$(call need,aarch64-linux-gnu-g++,g++-aarch64-linux-gnu)
	@scripts/cross/provide.sh aarch64-sysroot >/dev/null

aarch64: aarch64-sysroot
	@+$(aarch64_make) programs

aarch64-unit-tests: aarch64
	@+$(aarch64_make) unit-tests

# One file, as in `make build/aarch64/tests/unit/test_plan`.
$(BUILD)/aarch64/%: aarch64-sysroot
	@+$(aarch64_make) $@

test-aarch64: aarch64-unit-tests test-tools
	@$(call need,qemu-aarch64,qemu-user)
	@BUILD=$(BUILD) TEST_PLATFORM=aarch64 QEMU_LD_PREFIX=$(aarch64_sysroot) $(with_tools) pytest \
		tests/unit/test_c.py $(TESTS)
