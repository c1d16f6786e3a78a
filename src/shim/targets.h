/* The SM targets of an nvcc call, held against the cell's. */
#pragma once

#include "base/json.h"

/* What nvcc's -gencode, -arch and -code options produce, as "9.0a" for SASS and "9.0a+PTX" for PTX.
 * NULL when only nvcc knows, as with -arch=all. */
GPtrArray *targets_produced(const GPtrArray *options);
/* The cell's targets that are not produced, and the SASS targets that the cell did not ask for,
 * each as a list in words. NULL where there is none. */
char *targets_missing(char *const *wanted, const GPtrArray *produced);
char *targets_extra(char *const *wanted, const GPtrArray *produced);

/* nvcc's options for the targets of the first only-for rule that names the file, or NULL. */
GPtrArray *targets_limited(const json_t *only_for, const char *file);
