#include "plan/plan.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "plan/github_jobs.h"
#include "publish/coverage.h"
#include "scheduler/forecast.h"

#include <math.h>

enum {
    JSON_PIECE = 64 * 1024
};

static int append_json(const char *data, size_t size, void *text)
{
    g_string_append_len(text, data, (gssize)size);
    return 0;
}

/* Takes the item. One item a line, so that the whole plan is never in memory. */
static void append_item(GString *text, guint index, json_t *item)
{
    g_string_append(text, index ? ",\n  " : "\n  ");
    json_dump_callback(item, append_json, text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(item);
    if (text->len > JSON_PIECE) {
        output_json_text(text->str);
        g_string_truncate(text, 0);
    }
}

/* For each chosen member, what forecast_plan gives. */
static GPtrArray *forecast(const Selection *selection)
{
    g_autofree char *store = g_build_filename(selection->cache, "store", NULL);
    g_autoptr(History) history = history_load(store);
    GPtrArray *costs = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < selection->set->chosen->len; i++) {
        const Member *member = selection->set->chosen->pdata[i];
        g_ptr_array_add(costs, forecast_plan(member->plan, member->recipe, history));
    }
    return costs;
}

static void append_cells(GString *text, guint *count, const Member *member, const Cost *costs)
{
    for (guint i = 0; i < member->plan->cells->len; i++) {
        json_t *cell = member_mark(member, cell_to_json(member->plan->cells->pdata[i]));
        if (costs) {
            json_object_set_new(cell, "forecast",
                                json_pack("{sI sI}", "cpu_seconds",
                                          (json_int_t)ceil(costs[i].seconds), "step_peak",
                                          (json_int_t)costs[i].peak));
        }
        append_item(text, (*count)++, cell);
    }
}

static void print_json(const RecipeSet *set, const GPtrArray *costs)
{
    g_autoptr(GString) text = g_string_new("{\"format\": 1, \"cells\": [");
    g_autoptr(json_t) faults = recipe_set_faults_to_json(set);

    for (guint i = 0, count = 0; i < set->chosen->len; i++) {
        append_cells(text, &count, set->chosen->pdata[i], costs->pdata[i]);
    }
    g_string_append(text, "\n], \"dropped\": [");
    for (guint i = 0, count = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        for (guint j = 0; j < member->plan->dropped->len; j++) {
            append_item(text, count++,
                        member_mark(member, dropped_to_json(member->plan->dropped->pdata[j])));
        }
    }
    g_string_append(text, "\n], \"warnings\": [");
    for (guint i = 0; i < set->warnings->len; i++) {
        append_item(text, i, json_from_text(set->warnings->pdata[i]));
    }
    g_string_append(text, set->many ? "\n], \"faults\": [" : "");
    for (guint i = 0; i < json_array_size(faults); i++) {
        append_item(text, i, json_incref(json_array_get(faults, i)));
    }
    output_json_text(g_string_append(text, "\n]}\n")->str);
}

static void add_row(GPtrArray *rows, const Member *member, const Cell *cell, const Cost *cost)
{
    g_autofree char *name = member_cell_name(member, cell);
    g_autofree char *kept = targets_join(cell->targets, " ");
    g_autofree char *lacked =
        cell->trimmed && cell->trimmed->len ? targets_join(cell->trimmed, " ") : NULL;
    g_autofree char *arch =
        lacked ? g_strdup_printf("%s (without %s)", kept, lacked) : g_strdup(kept);
    g_autofree char *time = cost ? duration_format(cost->seconds) : NULL;
    g_autofree char *peak = cost ? size_format(cost->peak) : NULL;
    char *row[] = {name,
                   (char *)cell->python.name,
                   cell->torch ? cell->torch : "-",
                   cell->cuda,
                   arch,
                   time,
                   peak,
                   NULL};

    g_ptr_array_add(rows, g_strdupv(row));
}

static void append_columns(GString *text, const GPtrArray *rows)
{
    g_autofree size_t *widths = g_new0(size_t, g_strv_length(rows->pdata[0]));

    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        for (int j = 0; row[j]; j++) {
            widths[j] = MAX(widths[j], strlen(row[j]));
        }
    }
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        for (int j = 0; row[j]; j++) {
            g_string_append(text, row[j]);
            for (size_t at = strlen(row[j]); row[j + 1] && at < widths[j] + 2; at++) {
                g_string_append_c(text, ' ');
            }
        }
        g_string_append_c(text, '\n');
    }
}

/* Returns how many there are. */
static guint append_dropped(GString *text, const RecipeSet *set)
{
    guint count = 0;

    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        for (guint j = 0; j < member->plan->dropped->len; j++) {
            const Dropped *dropped = member->plan->dropped->pdata[j];
            g_autofree char *name = member_cell_name(member, dropped->cell);
            g_string_append_printf(text, "%sdropped %s: %s\n", count++ ? "" : "\n", name,
                                   dropped->reason);
        }
    }
    return count;
}

static void print_table(const RecipeSet *set, const GPtrArray *costs)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GString) text = g_string_new("");
    bool timed = false;

    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        const Cost *own = costs->pdata[i];
        timed |= own != NULL;
        for (guint j = 0; j < member->plan->cells->len; j++) {
            add_row(rows, member, member->plan->cells->pdata[j], own ? &own[j] : NULL);
        }
    }
    guint cells = rows->len;
    char *heading[] = {"CELL",         "PYTHON", "TORCH", "CUDA", "ARCH", timed ? "CPU TIME" : NULL,
                       "LARGEST STEP", NULL};
    g_ptr_array_insert(rows, 0, g_strdupv(heading));
    append_columns(text, rows);
    guint dropped = append_dropped(text, set);
    g_string_append_c(text, '\n');
    if (set->many) {
        g_string_append_printf(text, "%u recipe%s, ", set->chosen->len,
                               set->chosen->len == 1 ? "" : "s");
    }
    g_string_append_printf(text, "%u cell%s, %u dropped\n", cells, cells == 1 ? "" : "s", dropped);
    if (timed) {
        g_string_append(text, "Times are from an empty store; cells that differ only in Python "
                              "share most of theirs.\n");
    }
    output_text(stdout, text->str);
}

/* One line, as $GITHUB_OUTPUT takes it. */
static bool print_github(const RecipeSet *set, const GithubJobOptions *options, GError **error)
{
    g_autoptr(json_t) matrix = plan_to_github(set, options, error);
    g_autofree char *text = matrix ? json_dumps(matrix, JSON_COMPACT | JSON_ENSURE_ASCII) : NULL;

    if (text) {
        output_json_text(text);
        output_json_text("\n");
    }
    return text != NULL;
}

static bool show(const Arguments *arguments, const Selection *selection, int most_jobs,
                 GError **error)
{
    const char *previous = flag_text(arguments, "previous");
    const Job job = output_job();
    RecipeSet *set = selection->set;

    for (guint i = 0; i < set->warnings->len; i++) {
        output_line(stderr, "warning: %s", (char *)set->warnings->pdata[i]);
    }
    if (previous &&
        !coverage_keep_missing(set, previous, selection->cache, "wheelhouse", &job, error)) {
        return false;
    }
    if (flag_equals(arguments, "format", "github")) {
        const GithubJobOptions options = {flag_list(arguments, "runner"), most_jobs,
                                          flag_is_set(arguments, "split-torch")};
        return print_github(set, &options, error);
    }
    g_autoptr(GPtrArray) costs = forecast(selection);
    (flag_equals(arguments, "format", "json") ? print_json : print_table)(set, costs);
    return true;
}

static Status run(const Arguments *arguments, GError **error)
{
    int most_jobs = MOST_GITHUB_JOBS;
    g_autoptr(Selection) selection =
        flag_count(arguments, "max-jobs", MOST_GITHUB_JOBS, &most_jobs, error)
            ? selection_make(arguments, (SelectionOptions){.with_siblings = true}, error)
            : NULL;

    if (!selection || !show(arguments, selection, most_jobs, error)) {
        return STATUS_USAGE;
    }
    selection_show_faults(selection);
    return recipe_set_status(selection->set, STATUS_OK);
}

static const Flag flags[] = {
    FLAG_FORMAT("table", "json", "github"),
    FLAG_ONLY,
    FLAG_SOURCE("Take this source in place of the recipe's."),
    FLAG_CACHE("Where earlier builds left their times and peaks."),
    {"previous", "INDEX", VALUE_FOLDER, "Leave out the cells that this index already lists.",
     .may_be_empty = true},
    {"runner", "OS=LABEL[,LABEL...]", .help = "For `github`: the runner of an OS.",
     .repeats = true},
    {"max-jobs", "N",
     .help = "For `github`: at most this many jobs. Default: GitHub's limit of 256."},
    {"split-torch", .help = "For `github`: give each torch version jobs of its own."},
    {0},
};

const Subcommand command_plan = {
    .name = "plan",
    .summary = "List the wheels (cells) that a matrix file describes",
    .description = "Lists the cells of a matrix, and says why other combinations cannot exist. "
                   "After a build it also forecasts each cell's time and memory.",
    .example = "matrix.yml --format json",
    .operands = OPERAND_MATRIX,
    .flags = flags,
    .run = run,
};
