/* A cell is one combination of the matrix, which a wheel must serve. */
#pragma once

#include "base/json.h"
#include "plan/recipe.h"

typedef struct Cell Cell;
struct Cell {
    char *id; /* cp312-torch2.11-cu130-sm80.sm90a-linux_x86_64 */
    Platform os;
    Python python;
    char *torch; /* 2.11 or 2.11.1; NULL without torch */
    char *cuda;  /* 13.0 */
    Targets *targets;
    Targets *trimmed; /* those of a `trim` list that the toolkit lacks; NULL without such a list */
    bool arch_in_label;
    GHashTable *added; /* each key that includes add -> this cell's value, or ""; may be NULL */
    /* On torch's stable ABI, the cell that builds its wheel, which may be itself. Otherwise NULL.
     */
    const Cell *builder;
};

/* The names that cell_expand knows beside the added keys. Ends in NULL. */
extern const char *const cell_placeholders[];

/* `values` has one for each Axis, as axis_parse spells it. */
Cell *cell_new(const char *const *values);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

/* The cell whose patches, settings and label its wheel has: its builder, or else itself. */
const Cell *cell_builder(const Cell *cell);

/* {"id", "os", "python", "torch", "cuda", "arch"}, and "added" where includes added keys.
 * "built_in" names its builder, where that is another cell. */
json_t *cell_to_json(const Cell *cell);
/* Fills in the placeholders. Other braces stay as they are. */
char *cell_expand(const Cell *cell, const char *text, const char *commit);
/* The local version, such as "cu130.torch2.11.g0123456789". `revision` is its last part. */
char *cell_label(const Cell *cell, const Recipe *recipe, const char *revision, const char *commit);
/* Whether a `when` holds. NULL does. */
bool cell_matches(const Cell *cell, GHashTable *when);
