# Small programs through which tests run one stage alone, without compiling a wheel.
DRIVERS := $(patsubst %.c,$(BUILD)/%$(EXE),$(wildcard tests/drivers/*.c))
unit-tests: $(DRIVERS)

$(BUILD)/tests/drivers/%$(EXE): tests/drivers/%.c $(BUILD)/libwheelmatrix.a
	@mkdir -p $(@D)
	@$(CC) $(compile_flags) $(WARNINGS) $(CFLAGS) $(LDFLAGS) $^ $(libraries) -o $@

$(BUILD)/tests/drivers/counted_audits$(EXE): tests/drivers/counted_audits.c \
		$(BUILD)/src/cli/main.o $(BUILD)/libwheelmatrix.a
	@mkdir -p $(@D)
	@$(CC) $(compile_flags) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=wheel_audit $^ \
		$(libraries) -o $@

.PHONY: test-slurm
test-slurm: all test-tools
	@BUILD=$(BUILD) $(with_tools) pytest tests/long/test_slurm.py
