/* Holds cells against the compatibility data. */
#pragma once

#include "plan/cell.h"
#include "plan/recipe.h"

/* Remembers what it worked out for one cell, for the next. */
typedef struct Feasibility Feasibility;

/* Appends each doubt, once, to `warnings`. */
Feasibility *feasibility_new(const Recipe *recipe, GPtrArray *warnings);
void feasibility_free(Feasibility *feasibility);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feasibility, feasibility_free)

/* Why the cell cannot exist, with the nearest one that can, or NULL when it can. With `installed`
 * its Python, torch and CUDA are known to exist together, and only its targets are in question. */
char *feasibility_objection(Feasibility *feasibility, const Cell *cell, bool installed);
