/* Sets of device code: arrays of Arch, sorted, in which `ptx` tells PTX from SASS. */
#pragma once

#include "base/json.h"
#include "plan/arch.h"

typedef GArray Targets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, g_array_unref)

Targets *targets_new(void);
/* From targets as a cell lists them: "9.0+PTX" is both SASS and PTX. Skips what is no target. */
Targets *targets_from_list(char *const *list);
/* From the "sass" and "ptx" members of an object, and back into them. */
Targets *targets_from_json(const json_t *object);
void targets_to_json(const Targets *targets, json_t *object);

void targets_add(Targets *targets, Arch code);
void targets_add_all(Targets *targets, const Targets *more);
/* Those of `a` that `b` lacks. */
Targets *targets_minus(const Targets *a, const Targets *b);
/* Just the PTX, or just the SASS. */
Targets *targets_of_kind(const Targets *targets, bool ptx);
bool targets_equal(const Targets *a, const Targets *b);
/* "sm_80, sm_90a, compute_90", or "nothing". */
char *targets_describe(const Targets *targets);

/* Whether some of the PTX, or some of the SASS, runs on a GPU. */
bool targets_run_on(const Targets *targets, bool ptx, int gpu_sm);
