#include "publish/coverage.h"

#include "archive/wheel_limits.h"
#include "base/words.h"
#include "index/manifest.h"
#include "io/files.h"
#include "wheelhouse/wheelhouse.h"

/* Before anything reads them. */
static bool check_sizes(const char *folder, GError **error)
{
    g_auto(GStrv) paths = wheelhouse_list(folder);

    for (char **path = paths; *path; path++) {
        if (file_size(*path) >= RELEASE_ASSET_LIMIT) {
            return fail(error, STATUS_FAILED,
                        "%s has %" G_GINT64_FORMAT " bytes, and GitHub takes only files under "
                        "2 GiB; nothing was uploaded. Spread its targets over several `arch` items",
                        *path, file_size(*path));
        }
    }
    return true;
}

static bool settle_source(Current *current, const Plan *plan, const GPtrArray *wheels,
                          GError **error)
{
    const Recipe *recipe = current->recipe;
    g_autoptr(GPtrArray) present = words_new();
    const BuiltWheel *last = NULL;

    for (guint i = 0; i < wheels->len; i++) {
        const BuiltWheel *wheel = wheels->pdata[i];
        if (wheel->revision && built_wheel_serves_any(wheel, recipe, plan)) {
            words_add_once(present, wheel->revision);
            last = wheel;
        }
    }
    g_autofree char *listed = words_join(present, ", ");
    if (!last) {
        return fail(error, STATUS_FAILED, "no wheel in the folder belongs to a cell of %s",
                    recipe->path);
    }
    current->without_git = recipe->source.kind == SOURCE_PATH && current->revision &&
                           !current->commit && last->commit &&
                           !words_contain(present, current->revision);
    if (current->revision && !current->without_git) {
        return words_contain(present, current->revision) ||
               fail(error, STATUS_USAGE,
                    "%s %s %s, but the wheels come from %s; build again, or give publish the "
                    "--source that build had",
                    recipe->path, *current->digest.hex ? "now has the source" : "pins the source",
                    current->revision, listed);
    }
    g_free(current->revision);
    current->revision = g_strdup(last->revision);
    current->commit = g_strdup(last->commit);
    return present->len == 1 ||
           fail(error, STATUS_USAGE,
                "the wheels come from several sources (%s); remove the stale ones, or choose "
                "with --source PATH@COMMIT",
                listed);
}

static bool take_wheel(Coverage *coverage, BuiltWheel *wheel, const Job *job, GError **error)
{
    const Current *current = coverage->current;
    WheelAge age = WHEEL_OTHER_CELL;

    if (built_wheel_serves_any(wheel, current->recipe, coverage->plan) &&
        !current_judge(current, coverage->matrix, wheel, &age, error)) {
        return false;
    }
    if (age != WHEEL_CURRENT) {
        g_autofree char *reason = current_explain(current, age);
        job_say(job, "left out %s, which %s", wheel->file, reason);
        return true;
    }
    if (!job_continues(job, error) || !built_wheel_examine(wheel, error) ||
        !wheel_list_accepts(wheel, error)) {
        return false;
    }
    built_wheel_judge(wheel, current->recipe, coverage->matrix, NULL);
    g_ptr_array_add(coverage->wheels, built_wheel_ref(wheel));
    return true;
}

GPtrArray *coverage_open_folder(const char *folder, GError **error)
{
    return wheelhouse_check(folder, error) && check_sizes(folder, error)
               ? built_wheels_open(folder, error)
               : NULL;
}

Coverage *coverage_new(Current *current, const Plan *plan, const Plan *matrix)
{
    Coverage *coverage = g_new(Coverage, 1);

    *coverage = (Coverage){current, plan, matrix, built_wheels_new(), g_ptr_array_new()};
    g_ptr_array_extend(coverage->awaited, plan->cells, NULL, NULL);
    return coverage;
}

bool coverage_take(Coverage *coverage, const GPtrArray *found, const Job *job, GError **error)
{
    if (!settle_source(coverage->current, coverage->plan, found, error)) {
        return false;
    }
    for (guint i = 0; i < found->len; i++) {
        if (!take_wheel(coverage, found->pdata[i], job, error)) {
            return false;
        }
    }
    return coverage->wheels->len > 0 ||
           fail(error, STATUS_FAILED,
                "no wheel in the folder was built from %s as it is now; build again",
                coverage->current->recipe->path);
}

void coverage_free(Coverage *coverage)
{
    current_free(coverage->current);
    g_ptr_array_unref(coverage->wheels);
    g_ptr_array_unref(coverage->awaited);
    g_free(coverage);
}

/* A torch that is new to the matrix has yet to load the wheel. */
static void remove_served(GPtrArray *cells, const Recipe *recipe, const BuiltWheel *wheel)
{
    for (guint i = cells->len; wheel->state != STATE_FAILED && i-- > 0;) {
        if (built_wheel_serves(wheel, recipe, cells->pdata[i]) &&
            built_wheel_has_met_torch(wheel, cells->pdata[i])) {
            g_ptr_array_remove_index(cells, i);
        }
    }
}

static bool remove_listed(GPtrArray *cells, const Current *current, const Plan *matrix,
                          const GPtrArray *listed, GError **error)
{
    for (guint i = 0; i < listed->len; i++) {
        WheelAge age;
        if (!current_judge(current, matrix, listed->pdata[i], &age, error)) {
            return false;
        }
        if (age == WHEEL_CURRENT) {
            remove_served(cells, current->recipe, listed->pdata[i]);
        }
    }
    return true;
}

void coverage_inherit(const Coverage *coverage, BuiltWheel *wheel, const Verdicts *earlier)
{
    built_wheel_inherit(wheel, earlier);
    built_wheel_judge(wheel, coverage->current->recipe, coverage->matrix, NULL);
}

bool coverage_add_index(Coverage *coverage, const GPtrArray *listed, GError **error)
{
    g_autoptr(GPtrArray) merged = built_wheels_new();

    for (guint i = 0; i < listed->len; i++) {
        g_ptr_array_add(merged, built_wheel_ref(listed->pdata[i]));
    }
    if (!manifest_merge(merged, coverage->wheels, error)) {
        return false;
    }
    for (guint i = 0; i < coverage->wheels->len; i++) {
        built_wheel_judge(coverage->wheels->pdata[i], coverage->current->recipe, coverage->matrix,
                          NULL);
    }
    /* What is left is the listed wheels, with word of those that have failed since. */
    g_ptr_array_set_size(merged, (int)listed->len);
    return remove_listed(coverage->awaited, coverage->current, coverage->matrix, merged, error);
}

GPtrArray *coverage_missing(const Coverage *coverage)
{
    GPtrArray *missing = g_ptr_array_copy(coverage->awaited, NULL, NULL);

    for (guint i = 0; i < coverage->wheels->len; i++) {
        remove_served(missing, coverage->current->recipe, coverage->wheels->pdata[i]);
    }
    return missing;
}

/* An abi3 wheel on the stable ABI may name an older torch than any that has the cell's Python. */
static char *label_for(const Current *current, const Cell *cell, const BuiltWheel *wheel)
{
    g_autoptr(Label) label = cell->builder ? label_parse(wheel->name->label) : NULL;
    Cell older = *cell_builder(cell);

    if (!label || !label->torch || version_compare(label->torch, older.torch) > 0) {
        return current_label(current, cell);
    }
    older.torch = label->torch;
    older.builder = &older;
    return current_label(current, &older);
}

void coverage_remove_named(GPtrArray *cells, const Current *current, const BuiltWheel *wheel)
{
    for (guint i = cells->len; i-- > 0;) {
        const Cell *cell = cells->pdata[i];
        g_autofree char *label = label_for(current, cell, wheel);
        if (g_strcmp0(wheel->name->label, label) == 0 &&
            built_wheel_is_of_rebuild(wheel, current->recipe) &&
            g_str_equal(wheel->os, cell->os.name) &&
            wheel_name_serves_python(wheel->name, cell->python.name)) {
            g_ptr_array_remove_index(cells, i);
        }
    }
}

static char *project_of(const Coverage *coverage)
{
    return coverage->wheels->len ? g_strdup(((BuiltWheel *)coverage->wheels->pdata[0])->project)
                                 : project_normalize(coverage->current->recipe->name, '-');
}

void coverages_add_asset(const GPtrArray *coverages, const char *file)
{
    g_autoptr(BuiltWheel) asset = built_wheel_new(file, NULL);

    for (guint i = 0; asset && i < coverages->len; i++) {
        Coverage *coverage = coverages->pdata[i];
        g_autofree char *project = project_of(coverage);
        if (g_str_equal(asset->project, project)) {
            coverage_remove_named(coverage->awaited, coverage->current, asset);
        }
    }
}

bool coverage_keep_missing(RecipeSet *set, const char *index, const char *cache, const char *out,
                           const Job *job, GError **error)
{
    g_autoptr(GPtrArray) listed = manifest_fetch_previous(index, job, error);

    for (guint i = 0; listed && i < set->chosen->len; i++) {
        Member *member = set->chosen->pdata[i];
        Plan *plan = member->plan;
        g_autoptr(GError) problem = NULL;
        g_autoptr(Current) current = current_find(member->recipe, cache, out, true, job, &problem);
        if (current && remove_listed(plan->cells, current, plan, listed, &problem)) {
            continue;
        }
        if (!set->many) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        job_say(job, "warning: every cell of %s counts as missing: %s", member->name,
                problem->message);
    }
    return listed != NULL;
}
