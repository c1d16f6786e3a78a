/* Sets of SM targets: what a cell asks for, what a compiler call makes, or what a wheel holds. */
#pragma once

#include "base/json.h"
#include "compat/arch.h"

/* Arch, ascending, with all SASS before all PTX. */
typedef GArray Targets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, g_array_unref)

Targets *targets_new(void);
Arch targets_at(const Targets *targets, guint index);
bool targets_have(const Targets *targets, Arch code);
bool targets_equal(const Targets *a, const Targets *b);

void targets_add(Targets *targets, Arch code);
void targets_add_all(Targets *targets, const Targets *more);
/* Those of `a` that `b` lacks. */
Targets *targets_minus(const Targets *a, const Targets *b);
/* Just the PTX, or just the SASS. */
Targets *targets_of_kind(const Targets *targets, bool ptx);
/* Those that `build.ptx-from` assembles out of the PTX for `from`, which may be 0. */
Targets *targets_assembled(const Targets *targets, int from);

/* In a list, as matrices and torch write one, "9.0+PTX" stands for both SASS and PTX. Reading
 * passes over what is no target, and takes NULL. */
Targets *targets_from_list(char *const *list);
Targets *targets_from_joined(const char *list);
Targets *targets_from_json_list(const json_t *list);
GStrv targets_to_list(const Targets *targets);
char *targets_join(const Targets *targets, const char *separator);
json_t *targets_to_json_list(const Targets *targets);

/* From the "sass" and "ptx" members of an object, and back into them. */
Targets *targets_from_json(const json_t *object);
void targets_to_json(const Targets *targets, json_t *object);

/* "sm80.sm90a", "sm120ptx". */
char *targets_label(const Targets *targets);
/* "80-real;90a-real;120", as CMAKE_CUDA_ARCHITECTURES takes them. */
char *targets_for_cmake(const Targets *targets);
/* "-gencode=arch=compute_80,code=sm_80 -gencode=...". */
char *targets_for_nvcc(const Targets *targets);
/* "sm_80, sm_90a, compute_90", or "nothing". */
char *targets_describe(const Targets *targets);

/* From the worst to the best. */
typedef enum {
    GPU_FIT_NONE,
    GPU_FIT_JIT,
    GPU_FIT_NATIVE,
} GpuFit;

GpuFit targets_fit(const Targets *targets, int gpu_sm);
/* What the driver would run on that GPU: the newest SASS that fits, or else the newest PTX. */
Targets *targets_chosen(const Targets *targets, int gpu_sm);
