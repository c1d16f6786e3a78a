#include "build/order.h"

#include "base/text.h"
#include "compile/variables.h"

/* Equal for cells whose builds differ in nothing but the Python that runs them. */
static char *family_of(const Run *run, const Cell *cell)
{
    const Source *source = run->source;
    g_autoptr(json_t) patches = source_patch_digests(run->recipe, cell, source->commit, NULL);
    g_autofree char *label = cell_label(cell, run->recipe, source->revision, source->commit);
    g_auto(GStrv) variables = variables_of_recipe(run->recipe, cell, source->commit);
    g_autoptr(json_t) family =
        json_pack("[sss?ssooO?]", run->recipe->name, cell->os.name, cell->torch, cell->cuda, label,
                  targets_to_json_list(cell->targets), json_from_strv(variables), patches);

    return json_dumps(family, JSON_COMPACT);
}

/* An abi3 wheel serves later Pythons, and no free-threaded one, so the oldest leads. */
static int by_python(const void *a, const void *b)
{
    Python left = (*(CellRun *const *)a)->cell->python;
    Python right = (*(CellRun *const *)b)->cell->python;
    int threading = left.free_threaded - right.free_threaded;

    return threading ? threading : left.minor - right.minor;
}

/* Cells of one environment come together, so that the disk holds one at a time. A sibling has the
 * CUDA of the cell that needs it, and its torch or none. */
static int by_environment(const void *a, const void *b)
{
    const Cell *left = (*(CellRun *const *)a)->cell;
    const Cell *right = (*(CellRun *const *)b)->cell;
    int order = version_compare(left->cuda, right->cuda);

    if (order == 0) {
        order = left->torch && right->torch ? version_compare(left->torch, right->torch)
                                            : g_strcmp0(left->torch, right->torch);
    }
    return order ? order : by_python(a, b);
}

GPtrArray *order_cells(const Build *build)
{
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *order = g_ptr_array_new();

    for (guint i = 0; i < build->cells->len; i++) {
        if (cell_run_state(build->cells->pdata[i]) == CELL_WAITING) {
            g_ptr_array_add(order, build->cells->pdata[i]);
        }
    }
    /* The sort is stable, and siblings have one Python, so they keep the order of their recipes. */
    g_ptr_array_sort(order,
                     build->machine->options->drop_environments ? by_environment : by_python);
    for (guint i = 0; i < order->len; i++) {
        CellRun *work = order->pdata[i];
        g_autofree char *family = family_of(work->run, work->cell);
        work->leader = g_hash_table_lookup(leaders, family);
        if (!work->leader) {
            g_hash_table_insert(leaders, g_steal_pointer(&family), work);
        }
    }
    return order;
}
