/* The file holds {"format": 1, "projects": {project: {tool: {file: {target: [seconds, peak]}}}}}.
 */
#include "scheduler/history.h"

#include "base/text.h"
#include "compat/arch.h"
#include "io/files.h"
#include "io/job.h"
#include "os/fs.h"
#include "store/store.h"

enum {
    FORMAT = 1
};

struct History {
    char *path;
    json_t *projects;
    json_t *recorded; /* by this run, and not saved yet */
};

/* Memory as the heavy files of real attention kernels take it; seconds only set the order. */
static Cost first_guess(const char *tool)
{
    static const struct {
        const char *tool;
        Cost cost;
    } guesses[] = {
        {"dryrun", {0.1, 48 * MIB}}, {"preprocess", {2, 256 * MIB}},
        {"cudafe++", {10, GIB}},     {"cicc", {60, 4 * GIB}},
        {"ptxas", {15, GIB}},        {"fatbinary", {0.1, 128 * MIB}},
        {"compile", {10, GIB}},      {"link", {2, 512 * MIB}},
        {"c++", {60, 2 * GIB}},      {"macros", {1, 256 * MIB}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        if (g_str_equal(tool, guesses[i].tool)) {
            return guesses[i].cost;
        }
    }
    return (Cost){100, 6 * GIB};
}

static json_t *parse_projects(const char *text)
{
    g_autoptr(json_t) file = text ? json_loads(text, 0, NULL) : NULL;
    json_t *projects = json_object_get(file, "projects");

    return json_int(file, "format") == FORMAT && json_is_object(projects) ? json_incref(projects)
                                                                          : json_object();
}

History *history_load(const char *store)
{
    History history = {g_build_filename(store, STORE_HISTORY, NULL), NULL, json_object()};
    g_autofree char *text = file_read(history.path, NULL);

    history.projects = parse_projects(text);
    return g_memdup2(&history, sizeof history);
}

void history_merge(History *history, const char *text)
{
    json_t *theirs = parse_projects(text);

    json_object_update_recursive(theirs, history->projects);
    json_decref(history->projects);
    history->projects = theirs;
    json_object_update_recursive(history->recorded, theirs);
}

bool history_save(History *history, GError **error)
{
    g_autofree char *lock_path = g_strconcat(history->path, ".lock", NULL);
    g_autoptr(OsLock) lock = NULL;

    if (json_object_size(history->recorded) == 0) {
        return true;
    }
    /* Another run holds the lock for an instant. After Ctrl-C we write without waiting for it. */
    lock = job_lock(&(Job){0}, lock_path, NULL);
    g_autofree char *text = file_read(history->path, NULL);
    g_autoptr(json_t) file =
        json_pack("{si so}", "format", FORMAT, "projects", parse_projects(text));
    json_object_update_recursive(json_object_get(file, "projects"), history->recorded);
    g_autofree char *merged = json_dumps(file, JSON_COMPACT | JSON_REAL_PRECISION(4));
    if (!file_write(history->path, merged, -1, error)) {
        return false;
    }
    json_object_clear(history->recorded);
    return true;
}

void history_free(History *history)
{
    json_decref(history->projects);
    json_decref(history->recorded);
    g_free(history->path);
    g_free(history);
}

static Cost cost_of(const json_t *record)
{
    return (Cost){json_number_value(json_array_get(record, 0)),
                  json_integer_value(json_array_get(record, 1))};
}

static Cost larger(Cost a, Cost b)
{
    return (Cost){MAX(a.seconds, b.seconds), MAX(a.peak, b.peak)};
}

static Cost largest_of(json_t *targets)
{
    Cost cost = {0};
    const char *target;
    json_t *record;

    json_object_foreach (targets, target, record) {
        cost = larger(cost, cost_of(record));
    }
    return cost;
}

bool history_knows(const History *history, const StepName *step)
{
    json_t *files = json_object_get(json_object_get(history->projects, step->project), step->tool);

    return json_object_get(json_object_get(files, step->file), step->target) != NULL;
}

Cost history_expect(const History *history, const StepName *step)
{
    json_t *files = json_object_get(json_object_get(history->projects, step->project), step->tool);
    json_t *targets = json_object_get(files, step->file);
    json_t *record = json_object_get(targets, step->target);
    const char *file;

    if (record) {
        return cost_of(record);
    }
    Cost cost = largest_of(targets);
    if (!targets) {
        json_object_foreach (files, file, targets) {
            cost = larger(cost, largest_of(targets));
        }
    }
    cost.peak += cost.peak / 4;
    return cost.peak > 0 ? cost : first_guess(step->tool);
}

void history_record(History *history, const StepName *step, Cost cost)
{
    g_autoptr(json_t) change = json_pack("{s{s{s{s[fI]}}}}", step->project, step->tool, step->file,
                                         step->target, cost.seconds, (json_int_t)cost.peak);
    g_autoptr(json_t) copy = json_deep_copy(change);

    json_object_update_recursive(history->projects, change);
    json_object_update_recursive(history->recorded, copy);
}

static void add_cost(Cost *total, Cost cost)
{
    *total = (Cost){total->seconds + cost.seconds, MAX(total->peak, cost.peak)};
}

/* The targets that each get a step of this tool. */
static Targets *targets_of_tool(const char *tool, const Recipe *recipe, const Cell *cell)
{
    int from = g_str_equal(tool, "ptxas") ? 0 : recipe->build.ptx_from;
    g_autoptr(Targets) assembled = targets_assembled(cell->targets, from);
    Targets *own = targets_minus(cell->targets, assembled);

    if (assembled->len > 0) {
        targets_add(own, (Arch){from, 0, false});
    }
    return own;
}

static void forecast_file(json_t *targets, const Targets *wanted, Cost *total)
{
    json_t *common = json_object_get(targets, "");

    add_cost(total, cost_of(common));
    if (common && json_object_size(targets) == 1) {
        return;
    }
    for (guint i = 0; i < wanted->len && !targets_at(wanted, i).ptx; i++) {
        g_autofree char *number = arch_number(targets_at(wanted, i));
        json_t *record = json_object_get(targets, number);
        add_cost(total, record ? cost_of(record) : largest_of(targets));
    }
}

double history_file_seconds(const History *history, const Recipe *recipe, const char *file,
                            const Cell *cell)
{
    Cost cost = {0};
    const char *tool;
    json_t *files;

    json_object_foreach (json_object_get(history->projects, recipe->name), tool, files) {
        g_autoptr(Targets) wanted = targets_of_tool(tool, recipe, cell);
        forecast_file(json_object_get(files, file), wanted, &cost);
    }
    return cost.seconds;
}

bool history_forecast(const History *history, const Recipe *recipe, const Cell *cell, Cost *cost)
{
    json_t *tools = json_object_get(history->projects, recipe->name);
    const char *tool;
    const char *file;
    json_t *files;
    json_t *targets;

    *cost = (Cost){0};
    json_object_foreach (tools, tool, files) {
        g_autoptr(Targets) wanted = targets_of_tool(tool, recipe, cell);
        json_object_foreach (files, file, targets) {
            forecast_file(targets, wanted, cost);
        }
    }
    return cost->peak > 0;
}
