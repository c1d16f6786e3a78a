#include "build/order.h"

#include "base/text.h"
#include "compile/variables.h"
#include "plan/stable_abi.h"

/* Equal for cells whose builds differ in nothing but the Python that runs them, and on the stable
 * ABI the torch. */
static char *family_of(const Run *run, const Cell *cell)
{
    const Source *source = run->source;
    g_autoptr(json_t) patches = source_patch_digests(run->recipe, cell, source->commit, NULL);
    g_autofree char *label = cell->builder
                                 ? stable_abi_common_label(cell, run->recipe)
                                 : cell_label(cell, run->recipe, source->revision, source->commit);
    g_auto(GStrv) variables = variables_of_recipe(run->recipe, cell, source->commit);
    g_autoptr(json_t) family = json_pack(
        "[sss?ssooO?]", run->recipe->name, cell->os.name, cell->builder ? "stable" : cell->torch,
        cell->cuda, label, targets_to_json_list(cell->targets), json_from_strv(variables), patches);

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

/* The first that has no later torch. */
static const CellRun *find_leader(const GPtrArray *leaders, const Cell *cell)
{
    for (guint i = 0; i < leaders->len; i++) {
        const CellRun *leader = leaders->pdata[i];
        if (!cell->builder || version_compare(leader->cell->torch, cell->torch) <= 0) {
            return leader;
        }
    }
    return NULL;
}

/* `families` has the leaders of each. */
static void follow_or_lead(CellRun *work, GHashTable *families)
{
    g_autofree char *family = family_of(work->run, work->cell);
    GPtrArray *leaders = g_hash_table_lookup(families, family);

    if (!leaders) {
        leaders = g_ptr_array_new();
        g_hash_table_insert(families, g_steal_pointer(&family), leaders);
    }
    work->leader = find_leader(leaders, work->cell);
    if (!work->leader) {
        g_ptr_array_add(leaders, work);
    }
}

static void add_waiting(GPtrArray *order, GHashTable *added, const CellRun *work)
{
    if (work && cell_run_state(work) == CELL_WAITING && g_hash_table_add(added, (CellRun *)work)) {
        g_ptr_array_add(order, (CellRun *)work);
    }
}

GPtrArray *order_cells(const Build *build)
{
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    GPtrArray *order = g_ptr_array_new();

    for (guint i = 0; i < build->cells->len; i++) {
        const CellRun *work = build->cells->pdata[i];
        add_waiting(order, added, work->builder);
        add_waiting(order, added, work);
    }
    /* The sort is stable, and siblings have one Python, so they keep the order of their recipes. */
    g_ptr_array_sort(order,
                     build->machine->options->drop_environments ? by_environment : by_python);
    for (guint i = 0; i < order->len; i++) {
        CellRun *work = order->pdata[i];
        if (cell_builder(work->cell) == work->cell) {
            follow_or_lead(work, families);
        }
    }
    return order;
}
