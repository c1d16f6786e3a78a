#include "plan/stable_abi.h"

#include "plan/matrix.h"

bool stable_abi_check(const Recipe *recipe, const GPtrArray *cells, GError **error)
{
    const char *first = compat_first_stable_torch(recipe->compat);
    const char *oldest = NULL;

    for (guint i = 0; i < cells->len; i++) {
        const char *torch = ((const Cell *)cells->pdata[i])->torch;
        oldest = torch && (!oldest || version_compare(torch, oldest) < 0) ? torch : oldest;
    }
    if (!oldest) {
        return fail(error, STATUS_USAGE,
                    "%s: build.torch-abi is stable, but no cell has a torch; add `torch` to the "
                    "matrix, or remove that key",
                    recipe->matrix->position);
    }
    return version_compare(oldest, first) >= 0 ||
           fail(error, STATUS_USAGE,
                "%s: torch %s has no stable ABI, which build.torch-abi asks for; begin the matrix "
                "at torch %s or later, or remove that key",
                recipe->matrix->position, oldest, first);
}

char *stable_abi_common_label(const Cell *cell, const Recipe *recipe)
{
    Cell bare = *cell;

    bare.torch = NULL;
    bare.builder = NULL;
    return cell_label(&bare, recipe, "", NULL);
}

/* A label may also tell cells apart by a key that an include adds. */
static char *wheel_of(const Cell *cell, const Recipe *recipe)
{
    g_autofree char *targets = targets_label(cell->targets);
    g_autofree char *label = recipe->label ? stable_abi_common_label(cell, recipe) : NULL;

    return g_strjoin(" ", cell->os.name, cell->python.name, cell->cuda, targets, label, NULL);
}

static bool is_older(const Cell *cell, const Cell *other)
{
    return version_compare(cell->torch, other->torch) < 0;
}

void stable_abi_link(const Recipe *recipe, const GPtrArray *cells, const GPtrArray *all)
{
    g_autoptr(GHashTable) oldest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < all->len; i++) {
        Cell *cell = all->pdata[i];
        g_autofree char *wheel = wheel_of(cell, recipe);
        const Cell *known = g_hash_table_lookup(oldest, wheel);
        if (cell->torch && (!known || is_older(cell, known))) {
            g_hash_table_insert(oldest, g_steal_pointer(&wheel), cell);
        }
    }
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i];
        g_autofree char *wheel = wheel_of(cell, recipe);
        const Cell *found = g_hash_table_lookup(oldest, wheel);
        if (cell->torch) {
            cell->builder = found && is_older(found, cell) ? found : cell;
        }
    }
}
