#include "build/run.h"

#include "build/deadline.h"
#include "build/order.h"
#include "build/pipeline.h"
#include "build/place.h"
#include "build/report.h"
#include "build/work.h"
#include "os/process.h"
#include "os/traits.h"
#include "store/upkeep.h"

enum {
    TICK_MICROSECONDS = 100000,
    TICKS_BETWEEN_SAVES = 50,
    /* Cells beyond one a core: they fetch their toolchains, or wait for another cell's steps. */
    SPARE_WORKERS = 4,
    UPLOAD_SECONDS = 600,
};

static void say_for_run(const Job *job, const char *line)
{
    const Run *run = job->data;

    run->audience->say(run->audience->data, NULL, line);
}

void run_cancel(Run *run)
{
    g_atomic_int_set(&run->job.cancelled, 1);
    for (guint i = 0; i < run->works->len; i++) {
        g_atomic_int_set(&((Work *)run->works->pdata[i])->job.cancelled, 1);
    }
}

static void take_work(void *item, void *ended)
{
    Work *work = item;
    Run *run = work->run;
    gint64 start = g_get_monotonic_time();

    g_atomic_int_set(&work->state, STATE_WORKING);
    path_remove(work->log);
    State state = pipeline_run(work);
    work->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (state == STATE_FAILED && run->options->fail_fast) {
        run_cancel(run);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->mutex);
    g_atomic_int_set(&work->state, state);
    g_cond_broadcast(&run->changed);
    g_async_queue_push(ended, work);
}

static void tick(Run *run, guint count)
{
    Load load = scheduler_load(run->services.scheduler);

    run->audience->tick(run->audience->data, run);
    g_autoptr(GMutexLocker) locker = server_lock(run->server);
    if (run->services.trace) {
        trace_memory(run->services.trace, load.used);
    }
    /* What was learned should outlive even kill -9. */
    if (count % TICKS_BETWEEN_SAVES == 0) {
        history_save(run->services.history, NULL);
    }
}

static void do_works(Run *run)
{
    g_autoptr(GPtrArray) order = order_works(run);
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    int cores = scheduler_load(run->services.scheduler).budget.cores;
    int workers = run->options->drop_environments ? 1 : cores + SPARE_WORKERS;
    GThreadPool *pool = g_thread_pool_new(take_work, ended, workers, FALSE, NULL);

    for (guint i = 0; i < order->len; i++) {
        g_thread_pool_push(pool, order->pdata[i], NULL);
    }
    for (guint left = order->len, ticks = 1; left > 0; ticks++) {
        const Work *work = g_async_queue_timeout_pop(ended, TICK_MICROSECONDS);
        if (work) {
            run->audience->ended(run->audience->data, work);
            left--;
        }
        tick(run, ticks);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

static bool made_progress(Run *run)
{
    bool progress = server_progress(run->server) > 0;

    for (guint i = 0; i < run->works->len; i++) {
        const Work *work = run->works->pdata[i];
        progress |= work->wheel && g_str_equal(work->origin, "built");
    }
    return progress;
}

static void keep_what_was_learned(Run *run, bool progress)
{
    g_autoptr(GError) error = NULL;

    /* Pruning walks the whole store, which a run that added nothing need not do. */
    if (progress) {
        store_prune(run->store, run->options->store_limit);
    }
    if (!history_save(run->services.history, &error)) {
        job_say(&run->job, "warning: the steps' history is lost: %s", error->message);
    }
}

static bool conclude(Run *run, bool progress, GError **error)
{
    const BuildOptions *options = run->options;
    Services *services = &run->services;

    remote_close(g_steal_pointer(&services->remote),
                 os_interrupted() ? 0 : MIN(deadline_seconds_left(options) * 0.9, UPLOAD_SECONDS));
    run->load = scheduler_load(services->scheduler);
    keep_what_was_learned(run, progress);
    bool traced = !options->trace || trace_write(services->trace, options->trace, error);
    Outcome outcome = {.progress = progress, .troubled = !traced};
    if (!report_conclude(run, outcome, traced ? error : NULL) || !traced) {
        return false;
    }
    if (g_atomic_int_get(&run->past_deadline) && run->status == STATUS_FAILED && !progress) {
        job_say(&run->job, "the deadline came before any compiler step had ended, so another run "
                           "would do no better; allow more time");
    }
    return true;
}

static bool fetch_source(Run *run, GError **error)
{
    const BuildOptions *options = run->options;
    g_autoptr(GError) problem = NULL;

    run->source = source_fetch_for(&run->recipe->source, options->toolchain.cache, options->out,
                                   options->toolchain.offline, &run->job, &problem);
    if (g_atomic_int_get(&run->past_deadline) && error_status(problem) == STATUS_INTERRUPTED) {
        return fail(error, STATUS_FAILED,
                    "the deadline came before the source did; allow more time");
    }
    if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
    }
    return run->source != NULL;
}

static bool build(Run *run, GError **error)
{
    g_autoptr(Deadline) deadline = deadline_watch(run);

    run->server = fetch_source(run, error) ? server_start(&run->services, error) : NULL;
    if (!run->server) {
        return false;
    }
    place_check_depth(run);
    do_works(run);
    bool progress = made_progress(run);
    server_stop(g_steal_pointer(&run->server));
    return conclude(run, progress, error);
}

/* Each of these clears away what killed runs have left, which may be what fills the disk. */
static bool take_folders(Run *run, GError **error)
{
    run->wheelhouse = wheelhouse_open(run->options->out, run->prints, error);
    run->workspace = run->wheelhouse ? place_choose(run, error) : NULL;
    run->store_use = run->workspace ? store_enter(run->store, &run->job, error) : NULL;
    return run->store_use != NULL;
}

static bool check_shards(const BuildOptions *options, GError **error)
{
    return options->shards == 0 || !os_is_windows() ||
           fail(error, STATUS_USAGE,
                "--shard cannot help on Windows, where only whole wheels are stored; share out "
                "the cells with --only");
}

static bool open_remote(Run *run, GError **error)
{
    const BuildOptions *options = run->options;

    if (!options->remote) {
        return true;
    }
    run->services.remote =
        remote_open(options->remote, options->remote_read_only, &run->job, error);
    return run->services.remote != NULL;
}

static Run *run_new(const BuildOptions *options, const Recipe *recipe, const Plan *plan,
                    const Audience *audience)
{
    Run *run = g_new(Run, 1);

    *run = (Run){.options = options,
                 .recipe = recipe,
                 .plan = plan,
                 .audience = audience,
                 .job = {.say = say_for_run, .data = run},
                 .works = g_ptr_array_new_with_free_func((GDestroyNotify)work_free),
                 .store = g_build_filename(options->toolchain.cache, "store", NULL),
                 .prints = prints_open(options->toolchain.cache),
                 .identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    run->services = (Services){.project = recipe->name,
                               .store = run->store,
                               .scheduler = scheduler_new(options->budget),
                               .history = history_load(run->store),
                               .trace = options->trace ? trace_new() : NULL,
                               .explain = options->explain};
    g_mutex_init(&run->providing);
    g_mutex_init(&run->verifying);
    g_mutex_init(&run->mutex);
    g_cond_init(&run->changed);
    return run;
}

Run *run_build(const BuildOptions *options, const Recipe *recipe, const Plan *plan,
               const Audience *audience, GError **error)
{
    g_autoptr(Run) run = run_new(options, recipe, plan, audience);

    if (!check_shards(options, error) || !open_remote(run, error) || !take_folders(run, error)) {
        return NULL;
    }
    for (guint i = 0; i < plan->cells->len; i++) {
        g_ptr_array_add(run->works, work_new(run, plan->cells->pdata[i]));
    }
    return build(run, error) ? g_steal_pointer(&run) : NULL;
}

void run_free(Run *run)
{
    remote_close(run->services.remote, 0);
    scheduler_free(run->services.scheduler);
    history_free(run->services.history);
    g_clear_pointer(&run->services.trace, trace_free);
    g_clear_pointer(&run->source, source_free);
    g_clear_pointer(&run->workspace, workspace_free);
    g_clear_pointer(&run->wheelhouse, wheelhouse_close);
    if (run->store_use) {
        store_leave(run->store, run->store_use);
    }
    g_ptr_array_unref(run->works);
    g_hash_table_unref(run->identities);
    prints_free(run->prints);
    g_mutex_clear(&run->providing);
    g_mutex_clear(&run->verifying);
    g_mutex_clear(&run->mutex);
    g_cond_clear(&run->changed);
    g_free(run->store);
    g_free(run);
}
