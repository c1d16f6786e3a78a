#include "plan/plan.h"

#include "base/words.h"
#include "plan/combine.h"
#include "plan/condition.h"
#include "plan/feasibility.h"
#include "plan/stable_abi.h"

enum {
    MOST_LISTED = 10,
    /* Leaves room for the name, the version and the tags in a file name of 255 bytes. */
    LONGEST_LABEL = 160,
    LONGEST_FILLED_LABEL = 2 * LONGEST_LABEL, /* before its punctuation is dropped */
};

typedef struct {
    const Recipe *recipe;
    const PlanInstalled *installed;
    Plan *plan;
    Feasibility *feasibility;
    bool arch_in_label;
    GHashTable *wheels; /* what sets a file name apart -> the id of the cell that has it */
    GHashTable *ids;
} Planner;

static void dropped_free(void *data)
{
    Dropped *dropped = data;

    cell_free(dropped->cell);
    g_free(dropped->reason);
    g_free(dropped);
}

static Plan *plan_new(const Recipe *recipe)
{
    Plan *plan = g_new(Plan, 1);

    plan->cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    plan->dropped = g_ptr_array_new_with_free_func(dropped_free);
    plan->warnings = g_ptr_array_copy(recipe->warnings, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    return plan;
}

Plan *plan_new_view(void)
{
    Plan view = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};

    return g_memdup2(&view, sizeof view);
}

/* Takes both. */
static void add_dropped(Plan *plan, Cell *cell, char *reason)
{
    Dropped *dropped = g_new(Dropped, 1);

    dropped->cell = cell;
    dropped->reason = reason;
    g_ptr_array_add(plan->dropped, dropped);
}

void plan_drop(Plan *plan, char *(*object)(const Cell *cell, const void *data), const void *data)
{
    gsize count;
    g_autofree void **all = g_ptr_array_steal(plan->cells, &count);

    for (gsize i = 0; i < count; i++) {
        char *reason = object(all[i], data);
        if (reason) {
            add_dropped(plan, all[i], reason);
        } else {
            g_ptr_array_add(plan->cells, all[i]);
        }
    }
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->cells);
    g_ptr_array_unref(plan->dropped);
    g_ptr_array_unref(plan->warnings);
    g_free(plan);
}

/* Judged on the whole matrix, so that no selection or drop changes a wheel's name. */
static bool has_several_archs(const Matrix *matrix, const GArray *combinations)
{
    const Combination *all = (const Combination *)combinations->data;
    bool several = matrix->axes[AXIS_ARCH]->len > 1 || matrix->fitted[AXIS_ARCH]->len > 0;

    for (guint i = 1; !several && i < combinations->len; i++) {
        several = !g_str_equal(all[i].values[AXIS_ARCH], all[0].values[AXIS_ARCH]);
    }
    return several;
}

/* A list of which the toolkit has nothing stays whole, and so its cell is dropped with a reason. */
static Cell *make_trimmed_cell(const Recipe *recipe, const Combination *combination)
{
    const CudaRelease *cuda = compat_cuda(recipe->compat, combination->values[AXIS_CUDA]);
    g_autoptr(Targets) asked = targets_from_joined(combination->values[AXIS_ARCH]);
    g_autoptr(Targets) kept = cuda ? compat_cuda_trim(cuda, asked) : targets_new();
    g_autofree char *arch = targets_join(kept->len ? kept : asked, ";");
    Combination trimmed = *combination;

    trimmed.values[AXIS_ARCH] = arch;
    Cell *cell = cell_new(trimmed.values);
    cell->trimmed = targets_minus(asked, cell->targets);
    return cell;
}

static Cell *make_cell(const Planner *planner, const Combination *combination)
{
    char *const *keys = planner->recipe->matrix->added_keys;
    Cell *cell =
        words_contain(planner->recipe->matrix->fitted[AXIS_ARCH], combination->values[AXIS_ARCH])
            ? make_trimmed_cell(planner->recipe, combination)
            : cell_new(combination->values);

    cell->arch_in_label = planner->arch_in_label;
    if (*keys) {
        cell->added =
            g_hash_table_new_full(g_str_hash, g_str_equal, (GDestroyNotify)g_ref_string_release,
                                  (GDestroyNotify)g_ref_string_release);
    }
    for (int i = 0; keys[i]; i++) {
        const char *value = combination->values[AXIS_COUNT + i];
        g_hash_table_insert(cell->added, g_ref_string_new_intern(keys[i]),
                            g_ref_string_new_intern(value ? value : ""));
    }
    return cell;
}

static bool matches_installed(const Cell *cell, const PlanInstalled *installed)
{
    if (!g_str_equal(cell->python.name, installed->python)) {
        return false;
    }
    if (!cell->torch) {
        return true;
    }
    return installed->torch && installed->cuda &&
           condition_holds(AXIS_TORCH, cell->torch, installed->torch) &&
           condition_holds(AXIS_CUDA, cell->cuda, installed->cuda);
}

/* The label with the longest revision, or NULL when it is too long or says nothing. */
static char *trial_label(const Recipe *recipe, const Cell *cell, GError **error)
{
    const char *commit = "commit0123456789012345678901234567890123";
    g_autofree char *filled = recipe->label ? cell_expand(cell, recipe->label, commit) : NULL;
    g_autofree char *label = filled && strlen(filled) > LONGEST_FILLED_LABEL
                                 ? NULL
                                 : cell_label(cell, recipe, "g0123456789.dirty", commit);

    if (!label || strlen(label) > LONGEST_LABEL) {
        error_set(error, STATUS_USAGE,
                  "%s: the label of %s passes the limit of %d characters; write a shorter 'label'",
                  recipe->matrix->position, cell->id, LONGEST_LABEL);
    } else if (!*label) {
        error_set(error, STATUS_USAGE, "%s: the label of %s is empty; put {revision} into 'label'",
                  recipe->matrix->position, cell->id);
    } else {
        return g_steal_pointer(&label);
    }
    return NULL;
}

static bool claim_file_name(Planner *planner, const Cell *cell, GError **error)
{
    const Recipe *recipe = planner->recipe;
    /* The usual label tells cells apart just as their ids do, and is no longer than they are. */
    bool needs_trial =
        cell_builder(cell) == cell && (recipe->label || strlen(cell->id) > LONGEST_LABEL);
    g_autofree char *label = needs_trial ? trial_label(recipe, cell, error) : NULL;

    if (needs_trial && !label) {
        return false;
    }
    g_autofree char *key =
        label ? g_strjoin(" ", label, cell->python.name, cell->os.name, NULL) : g_strdup(cell->id);
    const char *other = g_hash_table_lookup(planner->wheels, key);
    if (other) {
        return fail(error, STATUS_USAGE, "%s: cells %s and %s would have one file name; %s",
                    recipe->matrix->position, other, cell->id,
                    g_str_equal(other, cell->id) ? "remove the repeated include"
                                                 : "put what sets them apart into 'label'");
    }
    g_hash_table_insert(planner->wheels, g_steal_pointer(&key), cell->id);
    return true;
}

static bool place(Planner *planner, const Combination *combination, GError **error)
{
    g_autoptr(Cell) cell = make_cell(planner, combination);

    if (planner->installed && !matches_installed(cell, planner->installed)) {
        return true;
    }
    g_autofree char *reason =
        feasibility_objection(planner->feasibility, cell, planner->installed != NULL);
    if (reason && combination->named_by) {
        return fail(error, STATUS_USAGE, "%s: this include asks for %s, but %s",
                    combination->named_by->position, cell->id, reason);
    }
    if (reason) {
        add_dropped(planner->plan, g_steal_pointer(&cell), g_steal_pointer(&reason));
        return true;
    }
    /* Two lists may come to the same once they are trimmed. */
    if (planner->recipe->matrix->fitted[AXIS_ARCH]->len > 0 && !combination->named_by &&
        !g_hash_table_add(planner->ids, g_strdup(cell->id))) {
        return true;
    }
    if (!planner->recipe->build.stable_abi && !claim_file_name(planner, cell, error)) {
        return false;
    }
    g_ptr_array_add(planner->plan->cells, g_steal_pointer(&cell));
    return true;
}

/* On the stable ABI, a cell's label is known only once all cells are. */
static bool share_wheels(Planner *planner, GError **error)
{
    const GPtrArray *cells = planner->plan->cells;

    if (!stable_abi_check(planner->recipe, cells, error)) {
        return false;
    }
    stable_abi_link(planner->recipe, cells, cells);
    for (guint i = 0; i < cells->len; i++) {
        if (!claim_file_name(planner, cells->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

bool plan_check_left(const Plan *plan, const Recipe *recipe, const PlanInstalled *installed,
                     GError **error)
{
    const GPtrArray *dropped = plan->dropped;
    g_autoptr(GString) text = g_string_new(recipe->matrix->position);

    if (plan->cells->len > 0) {
        return true;
    }
    g_string_append(text, ": no cell is left");
    if (installed) {
        g_string_append_printf(text, " that matches --python, which has Python %s",
                               installed->python);
        g_string_append_printf(text, ", torch %s and CUDA %s",
                               installed->torch ? installed->torch : "none",
                               installed->cuda ? installed->cuda : "none");
    } else if (dropped->len == 0) {
        g_string_append(text, " after the excludes");
    }
    for (guint i = 0; i < MIN(dropped->len, MOST_LISTED); i++) {
        const Dropped *one = dropped->pdata[i];
        g_string_append_printf(text, "\ndropped %s: %s", one->cell->id, one->reason);
    }
    if (dropped->len > MOST_LISTED) {
        g_string_append_printf(text, "\nand %u more", dropped->len - MOST_LISTED);
    }
    return fail(error, STATUS_USAGE, "%s", text->str);
}

static bool check_label(const Recipe *recipe, GError **error)
{
    bool has_commit = recipe->source.kind == SOURCE_GIT || recipe->source.kind == SOURCE_PATH;

    return has_commit || !recipe->label || !strstr(recipe->label, "{commit}") ||
           fail(error, STATUS_USAGE,
                "%s: the label holds {commit}, which an archive lacks; use {revision}",
                recipe->path);
}

Plan *plan_make(const Recipe *recipe, const PlanInstalled *installed, GError **error)
{
    g_autoptr(Plan) plan = plan_new(recipe);
    g_autoptr(Feasibility) feasibility = feasibility_new(recipe, plan->warnings);
    g_autoptr(GHashTable) wheels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) combinations = matrix_combine(
        recipe->matrix, recipe->compat, installed ? installed->cuda : NULL, plan->warnings, error);
    Planner planner = {.recipe = recipe,
                       .installed = installed,
                       .plan = plan,
                       .feasibility = feasibility,
                       .wheels = wheels,
                       .ids = ids};

    if (!combinations || !check_label(recipe, error)) {
        return NULL;
    }
    planner.arch_in_label = has_several_archs(recipe->matrix, combinations);
    for (guint i = 0; i < combinations->len; i++) {
        if (!place(&planner, &g_array_index(combinations, Combination, i), error)) {
            return NULL;
        }
    }
    bool sound = plan_check_left(plan, recipe, installed, error) &&
                 (!recipe->build.stable_abi || share_wheels(&planner, error));
    return sound ? g_steal_pointer(&plan) : NULL;
}

json_t *dropped_to_json(const Dropped *dropped)
{
    json_t *object = cell_to_json(dropped->cell);

    json_object_set_new(object, "reason", json_string(dropped->reason));
    return object;
}
