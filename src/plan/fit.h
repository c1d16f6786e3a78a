/* Holds cells against the compatibility data. */
#pragma once

#include "plan/cell.h"

/* Remembers what it worked out for one cell, for the next. */
typedef struct Fitter Fitter;

/* Appends each doubt, once, to `warnings`. */
Fitter *fitter_new(const Compat *compat, GPtrArray *warnings);
void fitter_free(Fitter *fitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fitter, fitter_free)

/* Why the cell cannot exist, with the nearest one that can, or NULL when it can. With `installed`
 * its Python, torch and CUDA are known to exist together, and only its targets are in question. */
char *fitter_objection(Fitter *fitter, const Cell *cell, bool installed);
