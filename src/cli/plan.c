#include "plan/plan.h"
#include "base/text.h"
#include "cli/command.h"
#include "compile/history.h"
#include "plan/jobs.h"
#include "plan/node.h"
#include "plan/suggest.h"
#include "publish/pending.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    char *format, *source, *cache, *previous;
    GStrv only, runners;
    int most_jobs;
} Options;

static void options_clear(Options *options)
{
    g_free(options->format);
    g_free(options->source);
    g_free(options->cache);
    g_free(options->previous);
    g_strfreev(options->only);
    g_strfreev(options->runners);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static GStrv parse_options(char **argv, Options *options, GError **error)
{
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format,
         "table (the default), json or github", "FORMAT"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->only,
         "Keep the cells whose id matches; repeatable", "GLOB"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &options->source, "Replace the recipe's source",
         "PATH_OR_URL[@COMMIT]"},
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &options->cache,
         "Where earlier builds left their times and peaks", "DIR"},
        {"previous", 0, 0, G_OPTION_ARG_FILENAME, &options->previous,
         "Leave out the cells that this index already lists", "INDEX"},
        {"runner", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->runners,
         "For github: the runner of an OS; repeatable", "OS=LABEL[,LABEL...]"},
        {"max-jobs", 0, 0, G_OPTION_ARG_INT, &options->most_jobs,
         "For github: at most this many jobs (256)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {"MATRIX",
                         "Lists the cells of a matrix, and the combinations that cannot exist.",
                         entries, 1, 1};
    const char *const *formats = KEYS("table", "json", "github");
    g_auto(GStrv) operands = command_parse(argv, &usage, error);

    options->format = options->format ? options->format : g_strdup(formats[0]);
    if (operands && !g_strv_contains(formats, options->format)) {
        g_autofree char *hint = suggest_hint(options->format, formats);
        error_set(error, STATUS_USAGE, "unknown format '%s'; %s", options->format, hint);
        return NULL;
    }
    if (operands && (options->most_jobs < 1 || options->most_jobs > MOST_GITHUB_JOBS)) {
        error_set(error, STATUS_USAGE, "--max-jobs is from 1 to GitHub's limit of %d",
                  MOST_GITHUB_JOBS);
        return NULL;
    }
    return g_steal_pointer(&operands);
}

/* One Cost for each cell, or NULL when the project has no history. */
static Cost *forecast(const Plan *plan, const Recipe *recipe, const char *cache)
{
    g_autofree char *store = g_build_filename(cache, "store", NULL);
    g_autoptr(History) history = history_load(store);
    g_autofree Cost *costs = g_new(Cost, plan->cells->len);
    /* History knows steps by their target alone, so cells with equal targets cost the same. */
    g_autoptr(GHashTable) by_targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < plan->cells->len; i++) {
        g_autofree char *targets = cell_arch_label(plan->cells->pdata[i]);
        const Cost *known = g_hash_table_lookup(by_targets, targets);
        if (known) {
            costs[i] = *known;
        } else if (history_forecast(history, recipe->name, plan->cells->pdata[i], &costs[i])) {
            g_hash_table_insert(by_targets, g_steal_pointer(&targets), &costs[i]);
        } else {
            return NULL;
        }
    }
    return g_steal_pointer(&costs);
}

static int append_json(const char *data, size_t size, void *text)
{
    g_string_append_len(text, data, (gssize)size);
    return 0;
}

/* Takes the item. One item a line, so that the whole plan is never a tree in memory. */
static void append_item(GString *text, guint index, json_t *item)
{
    g_string_append(text, index ? ",\n  " : "\n  ");
    json_dump_callback(item, append_json, text, JSON_ENCODE_ANY);
    json_decref(item);
}

static void print_json(const Plan *plan, const Cost *costs)
{
    g_autoptr(GString) text = g_string_new("{\"format\": 1, \"cells\": [");

    for (guint i = 0; i < plan->cells->len; i++) {
        json_t *cell = cell_to_json(plan->cells->pdata[i]);
        if (costs) {
            json_object_set_new(cell, "forecast",
                                json_pack("{sI sI}", "cpu_seconds",
                                          (json_int_t)ceil(costs[i].seconds), "step_peak",
                                          (json_int_t)costs[i].peak));
        }
        append_item(text, i, cell);
    }
    g_string_append(text, "\n], \"dropped\": [");
    for (guint i = 0; i < plan->dropped->len; i++) {
        append_item(text, i, dropped_to_json(plan->dropped->pdata[i]));
    }
    g_string_append(text, "\n], \"warnings\": [");
    for (guint i = 0; i < plan->warnings->len; i++) {
        append_item(text, i, json_from_text(plan->warnings->pdata[i]));
    }
    puts(g_string_append(text, "\n]}")->str);
}

static void add_row(GPtrArray *rows, const Cell *cell, const Cost *cost)
{
    g_autofree char *arch = g_strjoinv(" ", cell->arch);
    g_autofree char *time = cost ? duration_format(cost->seconds) : NULL;
    g_autofree char *peak = cost ? size_format(cost->peak) : NULL;
    char *row[] = {cell->id, cell->python, cell->torch ? cell->torch : "-", cell->cuda, arch, time,
                   peak,     NULL};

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

static void print_table(const Plan *plan, const Cost *costs)
{
    char *heading[] = {"CELL",         "PYTHON", "TORCH", "CUDA", "ARCH", costs ? "CPU TIME" : NULL,
                       "LARGEST STEP", NULL};
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GString) text = g_string_new("");

    g_ptr_array_add(rows, g_strdupv(heading));
    for (guint i = 0; i < plan->cells->len; i++) {
        add_row(rows, plan->cells->pdata[i], costs ? &costs[i] : NULL);
    }
    append_columns(text, rows);
    for (guint i = 0; i < plan->dropped->len; i++) {
        const Dropped *dropped = plan->dropped->pdata[i];
        g_string_append_printf(text, "%sdropped %s: %s\n", i ? "" : "\n", dropped->cell->id,
                               dropped->reason);
    }
    g_string_append_printf(text, "\n%u cell%s, %u dropped\n", plan->cells->len,
                           plan->cells->len == 1 ? "" : "s", plan->dropped->len);
    if (costs) {
        g_string_append(text, "Times are from an empty store; cells that differ only in Python "
                              "share most of theirs.\n");
    }
    fputs(text->str, stdout);
}

/* One line, as $GITHUB_OUTPUT takes it. */
static bool print_github(const Plan *plan, const Options *options, GError **error)
{
    g_autoptr(json_t) matrix = plan_to_github(plan, options->runners, options->most_jobs, error);

    if (matrix) {
        json_dumpf(matrix, stdout, JSON_COMPACT);
        putchar('\n');
    }
    return matrix != NULL;
}

static bool run(const char *path, const Options *options, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_load(path, error);

    if (!recipe || (options->source && !recipe_override_source(recipe, options->source, error))) {
        return false;
    }
    g_autoptr(Plan) plan = plan_make(recipe, options->only, NULL, error);
    if (!plan) {
        return false;
    }
    for (guint i = 0; i < plan->warnings->len; i++) {
        fprintf(stderr, "warning: %s\n", (char *)plan->warnings->pdata[i]);
    }
    g_autofree char *cache = command_cache_folder(options->cache);
    if (options->previous &&
        !pending_keep(plan, recipe, options->previous, cache, &(Job){0}, error)) {
        return false;
    }
    if (g_str_equal(options->format, "github")) {
        return print_github(plan, options, error);
    }
    g_autofree Cost *costs = forecast(plan, recipe, cache);
    if (g_str_equal(options->format, "json")) {
        print_json(plan, costs);
    } else {
        print_table(plan, costs);
    }
    return true;
}

Status command_plan(char **argv, GError **error)
{
    g_auto(Options) options = {.most_jobs = MOST_GITHUB_JOBS};
    g_auto(GStrv) operands = parse_options(argv, &options, error);

    return operands && run(operands[0], &options, error) ? STATUS_OK : STATUS_USAGE;
}
