/* The device code in a wheel. Both functions read every library in it. */
#pragma once

#include "base/error.h"
#include "plan/arch.h"

/* Each Arch for which it holds code, sorted. `ptx` tells PTX from SASS, as arch_runs_on wants. */
GArray *wheel_device_targets(const char *wheel, GError **error);

typedef struct {
    char *symbol; /* mangled */
    char *name;   /* demangled, as a profiler shows it; the symbol where that is not possible */
} Kernel;

/* Each Kernel once, sorted by symbol, from cubins and PTX, compressed or not. */
GPtrArray *wheel_kernels(const char *wheel, GError **error);
