# The Windows programs, cross-built with MinGW-w64 and tested under Wine. See CONTRIBUTING.md.

windows_sdk = $(shell scripts/cross/provide.sh windows-sdk --name)
windows_host = $(windows_sdk)/compiler/bin/x86_64-w64-mingw32

ifeq ($(PLATFORM),windows)

WINDOWS_NAME := wheelmatrix-$(VERSION)-windows-x86_64

$(PROGRAMS) $(UNIT_TESTS): $(BUILD)/manifest.o | $(BUILD)/licenses
$(PROGRAMS): | $(BUILD)/uv.exe
# A failed assertion hands its numbers to GLib as `long double`, which MSVC gave 64 bits.
$(UNIT_TESTS): private compile_flags += -mlong-double-64

$(BUILD)/manifest.o: scripts/cross/windows.rc scripts/cross/windows.manifest
	@mkdir -p $(@D)
	@$(windows_host)-windres -I $(<D) $< $@

$(BUILD)/licenses: scripts/cross/windows-dlls.sh scripts/cross/windows-sdk.sh scripts/cross/windows.pc
	@$< $(windows_sdk) $(BUILD)

$(BUILD)/uv.exe: | $(BUILD)/licenses
	@uv=$$(scripts/cross/provide.sh windows-uv) && cp "$$uv/bin/uv.exe" $@ && \
		cp -rT "$$uv"/uv-*.dist-info/licenses $(BUILD)/licenses/uv

$(BUILD)/$(WINDOWS_NAME).zip: $(PROGRAMS) $(BUILD)/licenses LICENSE
	@$(call need,zip,zip)
	@rm -rf $@ $(BUILD)/dist && mkdir -p $(BUILD)/dist/$(WINDOWS_NAME)
	@cp -r $^ $(BUILD)/uv.exe $(BUILD)/*.dll $(BUILD)/dist/$(WINDOWS_NAME)
	@$(windows_host)-strip $(BUILD)/dist/$(WINDOWS_NAME)/wheelmatrix*.exe
	@cd $(BUILD)/dist && zip -qrXm $(abspath $@) $(WINDOWS_NAME)
	@echo "Wrote $@"

else

WINDOWS_LIBRARIES := -static -lstdc++ -lwinhttp -lrpcrt4 -lcrypt32 -lole32 -lws2_32 -lsecur32 \
	-lbcrypt -lpsapi -lshlwapi -luserenv -lversion -lntdll -luuid
# A compiler cache in CC serves this build too.
windows_make = $(MAKE) --no-print-directory PLATFORM=windows EXE=.exe BUILD=$(BUILD)/windows \
	CC="$(filter %ccache,$(CC)) $(windows_host)-gcc" AR=$(windows_host)-ar MISSING_LIBRARIES= \
	PKG_CONFIG="pkg-config --define-variable=sdk=$(windows_sdk)" \
	PACKAGES=scripts/cross/windows.pc SYSTEM_LIBRARIES="$(WINDOWS_LIBRARIES)"

.PHONY: windows check-windows windows-sdk windows-programs windows-unit-tests test-windows
windows-sdk:
	@$(call need,pkg-config,pkg-config)
	@scripts/cross/provide.sh windows-sdk >/dev/null

windows: windows-programs
	@+$(windows_make) $(BUILD)/windows/wheelmatrix-$(VERSION)-windows-x86_64.zip

windows-programs: windows-sdk
	@+$(windows_make) programs

# Whether the programs compile and link. Unoptimised, so in a folder that nothing is packed from.
check-windows: windows-sdk
	@+$(windows_make) BUILD=$(BUILD)/windows-check CFLAGS=-O0 programs

windows-unit-tests: windows-programs
	@+$(windows_make) unit-tests

# One file, as in `make build/windows/src/io/files.o`.
$(BUILD)/windows/%: windows-sdk
	@+$(windows_make) $@

test-windows: all windows windows-unit-tests $(BUILD)/tests/drivers/stage \
	$(BUILD)/tests/drivers/wheel test-tools
	@BUILD=$(BUILD) TEST_PLATFORM=windows $(with_tools) pytest \
		$(or $(TESTS),tests/unit/test_c.py tests/windows)

endif
