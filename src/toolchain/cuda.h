/* Finds or provides a CUDA toolkit. */
#pragma once

#include "toolchain/supply.h"

typedef struct {
    char *home;
    char *nvcc;
    char *version; /* 13.0.88 */
} Toolkit;

/* An installed toolkit of the cell's version, else one in the cache: from NVIDIA's archives or,
 * when those cannot be had, from conda-forge. */
Toolkit *toolkit_provide(const Supply *supply, const Compat *compat, const Cell *cell,
                         GError **error);
void toolkit_free(Toolkit *toolkit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolkit, toolkit_free)

/* Holds the cell's targets against the text of `nvcc --help`, the only list that has them all. */
bool toolkit_offers(const char *help, const char *version, char *const *arch, GError **error);
