#include "scheduler/forecast.h"

Cost *forecast_plan(const Plan *plan, const Recipe *recipe, History *history)
{
    g_autofree Cost *costs = g_new(Cost, plan->cells->len);
    /* History knows steps by their target alone, so cells with equal targets cost the same. */
    g_autoptr(GHashTable) by_targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < plan->cells->len; i++) {
        const Cell *cell = plan->cells->pdata[i];
        g_autofree char *targets = targets_label(cell->targets);
        const Cost *known = g_hash_table_lookup(by_targets, targets);
        if (cell_builder(cell) != cell) {
            costs[i] = (Cost){0};
        } else if (known) {
            costs[i] = *known;
        } else if (history_forecast(history, recipe, cell, &costs[i])) {
            g_hash_table_insert(by_targets, g_steal_pointer(&targets), &costs[i]);
        } else {
            return NULL;
        }
    }
    return g_steal_pointer(&costs);
}
