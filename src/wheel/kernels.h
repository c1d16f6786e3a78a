/* The kernels in a wheel. */
#pragma once

#include "wheel/inventory.h"

typedef struct {
    char *symbol; /* mangled */
    char *name;   /* demangled, as a profiler shows it; the symbol where that is not possible */
} Kernel;

/* Each Kernel once, sorted by symbol. The inventory was taken with READ_KERNELS. */
GPtrArray *kernels_list(const Inventory *inventory);
