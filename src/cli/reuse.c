#include "cli/reuse.h"

#include "base/text.h"
#include "cli/output.h"

enum {
    MOST_FILES_SHOWN = 20
};

typedef struct {
    double spent, spared;
    bool unknown; /* something was reused whose cost the history lacks */
} Shares;

static void add_whole(Shares *shares, double seconds)
{
    shares->spared += seconds;
    shares->unknown |= seconds == 0;
}

static void add_cell(Shares *shares, const CellRun *work)
{
    const History *history = work->run->machine->services.history;
    const GPtrArray *files = work->client.tally.files;
    const Recipe *recipe = work->run->recipe;
    Cost cost;

    if (work->wheel && files->len == 0) {
        history_forecast(history, recipe, work->cell, &cost);
        add_whole(shares, cost.seconds);
    }
    for (guint i = 0; i < files->len; i++) {
        const FileTally *file = files->pdata[i];
        shares->spent += file->cpu_seconds;
        if (file->how == HOW_STORE) {
            add_whole(shares, history_file_seconds(history, recipe, file->name, work->cell));
        } else if (file->how == HOW_STEPS) {
            add_whole(shares, file->spared_seconds);
        } else {
            shares->spared += file->spared_seconds;
        }
    }
}

static void print_share(const Build *build)
{
    Shares shares = {0};

    for (guint i = 0; i < build->cells->len; i++) {
        add_cell(&shares, build->cells->pdata[i]);
    }
    g_autofree char *spent = duration_format(shares.spent);
    g_autofree char *spared = duration_format(shares.spared);
    if (shares.unknown && shares.spared == 0) {
        output_line(stdout,
                    "Compiling took %s of CPU time; the cost of what was reused is not known.",
                    spent);
    } else if (shares.spent + shares.spared > 0) {
        output_line(stdout,
                    "%s%.0f%% of the compiling was reused: %s of CPU time was used, and %s saved.",
                    shares.unknown ? "At least " : "",
                    100 * shares.spared / (shares.spent + shares.spared), spent, spared);
    }
}

/* One file of a recipe, over the cells that compiled it. */
typedef struct {
    char *name;
    const Cell *first;
    int times;
    double seconds, longest;
    const char *to_python, *to_torch; /* set once two of those cells differ in that */
} Repeat;

static void repeat_free(void *data)
{
    g_free(((Repeat *)data)->name);
    g_free(data);
}

static void repeat_add(Repeat *repeat, const Cell *cell, const FileTally *file)
{
    repeat->times++;
    repeat->seconds += file->cpu_seconds;
    repeat->longest = MAX(repeat->longest, file->cpu_seconds);
    if (!g_str_equal(cell->python.name, repeat->first->python.name)) {
        repeat->to_python = repeat->to_python ?: file->to_python;
    }
    if (g_strcmp0(cell->torch, repeat->first->torch) != 0) {
        repeat->to_torch = repeat->to_torch ?: file->to_torch;
    }
}

static double repeated_seconds(const Repeat *repeat)
{
    return repeat->seconds - repeat->longest;
}

static int by_cost(const void *a, const void *b)
{
    double left = repeated_seconds(*(Repeat *const *)a);
    double right = repeated_seconds(*(Repeat *const *)b);

    return (left < right) - (left > right);
}

static GPtrArray *find_repeats(const Build *build)
{
    GPtrArray *repeats = g_ptr_array_new_with_free_func(repeat_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < build->cells->len; i++) {
        const CellRun *work = build->cells->pdata[i];
        for (guint j = 0; j < work->client.tally.files->len; j++) {
            const FileTally *file = work->client.tally.files->pdata[j];
            if (file->how != HOW_COMPILED && file->how != HOW_WHOLE) {
                continue;
            }
            g_autofree char *name =
                build->set->many ? g_strconcat(work->run->recipe->name, ": ", file->name, NULL)
                                 : g_strdup(file->name);
            Repeat *repeat = g_hash_table_lookup(by_name, name);
            if (!repeat) {
                repeat = g_memdup2(&(Repeat){g_steal_pointer(&name), .first = work->cell},
                                   sizeof *repeat);
                g_ptr_array_add(repeats, repeat);
                g_hash_table_insert(by_name, repeat->name, repeat);
            }
            repeat_add(repeat, work->cell, file);
        }
    }
    g_ptr_array_sort(repeats, by_cost);
    return repeats;
}

static void print_repeats(const Build *build)
{
    g_autoptr(GPtrArray) repeats = find_repeats(build);

    for (guint i = 0, shown = 0; i < repeats->len && shown < MOST_FILES_SHOWN; i++) {
        const Repeat *repeat = repeats->pdata[i];
        g_autofree char *time = duration_format(repeated_seconds(repeat));
        if (repeat->times < 2) {
            continue;
        }
        if (shown++ == 0) {
            output_line(stdout, "Compiled more than once, with the CPU time of the repeats:");
        }
        output_line(stdout, "  %6s  %s, %d times", time, repeat->name, repeat->times);
        if (repeat->to_python) {
            output_line(stdout, "          bound to Python: %s", repeat->to_python);
        }
        if (repeat->to_torch) {
            output_line(stdout, "          bound to torch: %s", repeat->to_torch);
        }
    }
}

void reuse_print(const Build *build)
{
    print_share(build);
    if (build->machine->options->explain) {
        print_repeats(build);
    }
}
