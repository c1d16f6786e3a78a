# The whole suite under AddressSanitizer and UndefinedBehaviorSanitizer. It counts lines too.

SANITIZED := $(BUILD)/sanitized
FINDINGS := $(abspath $(SANITIZED))/findings
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: sanitized test-sanitized coverage
$(SANITIZED)/options.o: tests/sanitizers/options.c
	@mkdir -p $(@D)
	@$(CC) -DFINDINGS='"$(FINDINGS)/process"' -c $< -o $@
	@rm -f $(SANITIZED)/libwheelmatrix.a

# As shared libraries, the two would not both heed log_path.
sanitized: $(SANITIZED)/options.o
	@+$(MAKE) --no-print-directory BUILD=$(SANITIZED) CFLAGS="$(SANITIZE) --coverage" WERROR= \
		LDFLAGS="-static-libasan -static-libubsan $(abspath $<)" programs unit-tests

# Some tests run the programs as another user, who has to write the counts too.
test-sanitized: sanitized test-tools
	@rm -rf $(FINDINGS) && mkdir -m 777 $(FINDINGS)
	@find $(SANITIZED) -name '*.gcno' | while read -r notes; do \
		: >"$${notes%no}da" && chmod 666 "$${notes%no}da"; done
	@status=0; G_SLICE=always-malloc BUILD=$(SANITIZED) $(with_tools) $(suite) || status=1; \
		if [ -n "$$(ls $(FINDINGS))" ]; then head -n 40 $(FINDINGS)/*; status=1; fi; exit $$status

# Of the last `make test-sanitized`.
coverage: $(TOOLS)/installed
	@find $(SANITIZED) -name '*.gcda' -empty -delete
	@$(with_tools) uv tool run --quiet gcovr --root . --filter src/ \
		--gcov-ignore-parse-errors all --gcov-ignore-errors source_not_found \
		--gcov-ignore-errors no_working_dir_found --txt --print-summary $(SANITIZED)/src
