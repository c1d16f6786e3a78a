/* Judges one check by what was seen while it ran. Pure. */
#pragma once

#include "base/json.h"

/* Whether a glob names a kernel. It may leave out the return type, any leading
 * namespaces, and the template and function arguments. */
bool witness_names(const char *glob, const char *reported);

/* `seen` is one of harness.h's cases, and `kernels` the wheel's list of Kernel. Returns
 * {"name", "state": "passed" | "failed" | "skipped"}, and as they apply "kind", "reason",
 * "error", "limit" and "kernels". */
json_t *witness_judge(const json_t *seen, const GPtrArray *kernels);
