/* Expands a matrix by the rules of GitHub Actions: the product, less excludes, plus includes. */
#pragma once

#include "plan/matrix.h"

typedef struct {
    /* Borrowed. Every axis is set, torch perhaps to TORCH_NONE. CUDA_AUTO stays only where the
     * torch release has no variant. */
    const char *values[MOST_KEYS];
    const Entry *named_by; /* the include that asks for just this combination, or NULL */
} Combination;

/* An array of Combination. Where `auto_cuda` is given, `cuda: auto` means it. Appends to
 * `warnings`. */
GArray *matrix_combine(const Matrix *matrix, const Compat *compat, const char *auto_cuda,
                       GPtrArray *warnings, GError **error);
