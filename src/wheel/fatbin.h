/* The containers in which nvcc keeps device code, one for each translation unit. */
#pragma once

#include "wheel/targets.h"

#include <stdio.h>

typedef enum {
    UNIT_CODE,
    UNIT_EMPTY,       /* no kernel: a device link's stub, or a .cu file of host code */
    UNIT_RELOCATABLE, /* an input of the device link (-rdc) */
} UnitKind;

/* The translation units of one library that are alike. */
typedef struct {
    UnitKind kind;
    Targets *targets;
    guint count;
    char *kernel; /* the symbol of one of their kernels, or NULL */
} Units;

typedef struct {
    GPtrArray *units; /* Units */
    int ptx_isa;      /* the newest, as 87 for 8.7; 0 without PTX */
    int toolkit;      /* the newest CUDA that a sampled cubin names, as 128; or 0 */
    bool zstd;
    GHashTable *kernels; /* the set of all kernel symbols, where they were asked for */
} DeviceCode;

DeviceCode *device_code_new(bool list_kernels);
void device_code_free(DeviceCode *code);

typedef struct {
    FILE *file;
    guint64 offset, size;
    bool relocatable;
} FatbinSection;

/* Adds a section's containers. Unless kernels are listed, it reads little more than headers. */
bool device_code_read(DeviceCode *code, const FatbinSection *section, GError **error);
/* What the driver can load for these units. A device link leaves its PTX with its inputs. */
Targets *device_code_loadable(const DeviceCode *code, const Units *units);
/* Adds what can be loaded for every unit with code. */
void device_code_add_targets(const DeviceCode *code, Targets *targets);
