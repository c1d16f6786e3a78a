#include "build/siblings.h"

#include "base/words.h"
#include "build/build.h"

void siblings_link(const Build *build)
{
    g_autoptr(GHashTable) by_cell = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < build->cells->len; i++) {
        CellRun *work = build->cells->pdata[i];
        g_autoptr(GArray) siblings = member_siblings(work->run->member, work->cell);
        for (guint j = 0; j < siblings->len; j++) {
            CellRun *other = g_hash_table_lookup(by_cell, g_array_index(siblings, Sibling, j).cell);
            other->needed = true;
            g_ptr_array_add(work->siblings, other);
        }
        g_hash_table_insert(by_cell, (Cell *)work->cell, work);
    }
    for (guint i = 0; i < build->cells->len; i++) {
        CellRun *work = build->cells->pdata[i];
        CellRun *builder = g_hash_table_lookup(by_cell, cell_builder(work->cell));
        if (builder && builder != work) {
            work->builder = builder;
            builder->needed |= work->needed;
        }
    }
}

static bool await_end(const Attempt *attempt, const CellRun *other, GError **error)
{
    if (!cell_run_await(other, attempt->job, false)) {
        return job_continues(attempt->job, error);
    }
    return cell_run_state(other) != CELL_STOPPED || fail(error, STATUS_INTERRUPTED, "stopped");
}

static bool lack_wheel(const CellRun *other, GError **error)
{
    return fail(error, other->status, "it needs the wheel of %s, which failed", other->name);
}

static bool await_wheel(const Attempt *attempt, const CellRun *sibling, GError **error)
{
    return await_end(attempt, sibling, error) && (sibling->wheel || lack_wheel(sibling, error));
}

/* A wheel that failed under the oldest torch is still run under the others, to show where else. */
static bool await_builder(const Attempt *attempt, GError **error)
{
    const Cell *cell = attempt->work->cell;
    const CellRun *builder = attempt->work->builder;

    if (cell_builder(cell) == cell) {
        return true;
    }
    if (!builder) {
        return fail(error, STATUS_USAGE,
                    "its wheel is built against torch %s, and --python has torch %s; build "
                    "without --python, and then run verify with it",
                    cell->builder->torch, cell->torch);
    }
    return await_end(attempt, builder, error) && (cell_run_state(builder) != CELL_FAILED ||
                                                  builder->rejected || lack_wheel(builder, error));
}

bool siblings_await(Attempt *attempt, GError **error)
{
    const GPtrArray *siblings = attempt->work->siblings;
    g_autoptr(GPtrArray) wheels = words_new();
    g_autoptr(Hasher) hasher = hasher_new();

    for (guint i = 0; i < siblings->len; i++) {
        const CellRun *sibling = siblings->pdata[i];
        if (!await_wheel(attempt, sibling, error)) {
            return false;
        }
        g_ptr_array_add(wheels,
                        g_build_filename(attempt->machine->options->out, sibling->wheel, NULL));
        hasher_add_text(hasher, sibling->sha256.hex);
    }
    if (siblings->len > 0) {
        attempt->sibling_wheels = g_strdupv(words_vector(wheels));
        attempt->siblings = hasher_finish(hasher);
    }
    return await_builder(attempt, error);
}
