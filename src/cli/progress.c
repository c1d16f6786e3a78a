#include "cli/progress.h"

#include "base/text.h"
#include "base/words.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "cli/reuse.h"
#include "os/machine.h"

enum {
    LIVE_CELLS = 8,
    REDRAW_MICROSECONDS = 200000,
    PLAIN_MICROSECONDS = 30 * G_USEC_PER_SEC,
};

static void erase(Progress *progress)
{
    if (progress->drawn > 0) {
        printf("\033[%dA\033[J", progress->drawn);
    }
    progress->drawn = 0;
}

static const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

static void say(void *data, const char *cell, const char *text)
{
    Progress *progress = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->mutex);
    g_autoptr(GString) lines = g_string_new(text);

    /* Among many cells, a line at the margin would belong to none. */
    g_string_replace(lines, "\n", "\n    ", 0);
    erase(progress);
    output_line(stdout, "%s%s%s", cell ? cell : "", cell ? ": " : "", lines->str);
    fflush(stdout);
}

static void ended(void *data, const CellRun *work)
{
    Progress *progress = data;
    CellState state = cell_run_state(work);
    g_autofree char *text = state == CELL_FAILED
                                ? g_strdup_printf("failed: %s\nlog: %s", work->message, work->log)
                                : g_strdup(cell_state_name(state));

    if (state != CELL_STOPPED) {
        say(progress, work->name, text);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->mutex);
    if (actions_are_watching()) {
        actions_show_cell(work);
    }
}

static char *describe_cell(const CellRun *work)
{
    const Tally *tally = &work->client.tally;
    const char *stage = g_atomic_pointer_get((void **)&work->stage);

    return tally->files->len == 0 ? g_strdup_printf("%s  %s", work->name, stage)
                                  : g_strdup_printf("%s  %s  %u/%u files", work->name, stage,
                                                    tally_files_done(tally), tally->files->len);
}

/* For a cell that has yet to ask the scheduler for anything. A follower shares most of its work. */
static double seconds_to_come(const CellRun *work)
{
    const Run *run = work->run;
    Cost cost = {0};

    if (!work->leader && cell_run_state(work) <= CELL_WORKING &&
        work->client.tally.files->len == 0) {
        history_forecast(run->machine->services.history, run->recipe, work->cell, &cost);
    }
    return cost.seconds;
}

/* The last line is the whole build's. */
static GPtrArray *describe_build(Build *build)
{
    Load load = scheduler_load(build->machine->services.scheduler);
    g_autoptr(GMutexLocker) locker = server_lock(build->machine->server);
    GPtrArray *lines = words_new();
    guint done = 0;
    gint64 steps = 0;

    for (guint i = 0; i < build->cells->len; i++) {
        const CellRun *work = build->cells->pdata[i];
        steps += tally_total(&work->client.tally, STEP_RAN) +
                 tally_total(&work->client.tally, STEP_REUSED);
        done += cell_run_state(work) > CELL_WORKING;
        load.seconds_left += seconds_to_come(work) / load.budget.cores;
        if (cell_run_state(work) == CELL_WORKING && lines->len < LIVE_CELLS) {
            g_ptr_array_add(lines, describe_cell(work));
        }
    }
    g_autofree char *used = size_format(load.used);
    g_autofree char *budget = size_format(load.budget.memory);
    g_autofree char *time = duration_format(load.seconds_left);
    g_autofree char *left = load.seconds_left >= 1 ? g_strdup_printf(", ~%s left", time) : NULL;
    g_ptr_array_add(lines, g_strdup_printf("%u/%u cells, %" G_GINT64_FORMAT
                                           " step%s done, %d running, %s of %s%s",
                                           done, build->cells->len, steps, plural(steps),
                                           load.running, used, budget, left ? left : ""));
    return lines;
}

static void tick(void *data, Build *build)
{
    Progress *progress = data;
    int columns = os_terminal_columns(stdout);
    gint64 now = g_get_monotonic_time();

    if (now - progress->shown < (columns ? REDRAW_MICROSECONDS : PLAIN_MICROSECONDS)) {
        return;
    }
    progress->shown = now;
    g_autoptr(GPtrArray) lines = describe_build(build);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->mutex);
    erase(progress);
    for (guint i = columns ? 0 : lines->len - 1; i < lines->len; i++) {
        output_line(stdout, "%.*s", columns ? columns - 1 : G_MAXINT, (char *)lines->pdata[i]);
    }
    progress->drawn = columns ? (int)lines->len : 0;
    fflush(stdout);
}

void progress_init(Progress *progress)
{
    *progress =
        (Progress){.display = {say, tick, ended, progress}, .shown = g_get_monotonic_time()};
    g_mutex_init(&progress->mutex);
}

void progress_clear(Progress *progress)
{
    erase(progress);
    g_mutex_clear(&progress->mutex);
}

static void print_row(const CellRun *work, int width)
{
    const char *message = work->message ? work->message : "";
    g_autofree char *time = duration_format(work->seconds);
    g_autofree char *row = g_strdup_printf(
        "%-*s  %-8s  %6s  %.*s", width, work->name, cell_state_name(cell_run_state(work)), time,
        work->wheel ? G_MAXINT : (int)strcspn(message, "\n"), work->wheel ? work->wheel : message);

    output_line(stdout, "%s", g_strchomp(row));
}

static const char *advice_to_verify(const VerifySpec *spec)
{
    return verify_spec_runs_kernels(spec)
               ? "Run `wheelmatrix verify` where one fits."
               : "For that, the recipe needs verify.checks, verify.pytest or verify.script.";
}

static void print_totals(const Build *build)
{
    gint64 ran = 0;
    const VerifySpec *audited = NULL;

    for (guint i = 0; i < build->cells->len; i++) {
        const CellRun *work = build->cells->pdata[i];
        ran += tally_total(&work->client.tally, STEP_RAN);
        if (cell_run_state(work) == CELL_AUDITED &&
            !(audited && verify_spec_runs_kernels(audited))) {
            audited = &work->run->recipe->verify;
        }
    }
    g_autofree char *peak = size_format(build->load.peak);
    g_autofree char *budget = size_format(build->load.budget.memory);
    int cores = build->load.budget.cores;
    output_line(stdout,
                "\n%" G_GINT64_FORMAT " step%s ran on %d core%s; memory peaked at %s of %s.", ran,
                plural(ran), cores, plural(cores), peak, budget);
    reuse_print(build);
    if (audited) {
        output_line(stdout, "An audited wheel has not run on a GPU. %s", advice_to_verify(audited));
    }
    if (build->status == STATUS_DEADLINE || build->status == STATUS_INTERRUPTED) {
        output_line(stdout, "%s. Run it again with the same store to go on.",
                    build->status == STATUS_DEADLINE ? "Stopped at the deadline" : "Interrupted");
    }
}

void progress_conclude(Progress *progress, const Build *build)
{
    int width = 0;

    erase(progress);
    for (guint i = 0; i < build->cells->len; i++) {
        width = MAX(width, (int)strlen(((CellRun *)build->cells->pdata[i])->name));
    }
    output_line(stdout, "\n%-*s  %-8s  %6s  %s", width, "cell", "state", "time", "result");
    for (guint i = 0; i < build->cells->len; i++) {
        print_row(build->cells->pdata[i], width);
    }
    print_totals(build);
    if (actions_are_watching()) {
        actions_summarize(build);
    }
}
