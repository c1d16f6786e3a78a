#include "build/run.h"

#include "build/order.h"
#include "build/report.h"
#include "build/work.h"
#include "build/workspace.h"
#include "os/machine.h"
#include "os/process.h"
#include "store/upkeep.h"

enum {
    TICK_MICROSECONDS = 100000,
    TICKS_BETWEEN_SAVES = 50,
    /* Cells beyond one a core: they fetch their toolchains, or wait for another cell's steps. */
    SPARE_WORKERS = 4,
    UPLOAD_SECONDS = 600,
};

State work_state(const Work *work)
{
    return (State)g_atomic_int_get(&work->state);
}

const char *state_name(State state)
{
    static const char *const names[] = {
        [STATE_WAITING] = "waiting", [STATE_WORKING] = "working",   [STATE_VERIFIED] = "verified",
        [STATE_AUDITED] = "audited", [STATE_COMPILED] = "compiled", [STATE_FAILED] = "failed",
        [STATE_STOPPED] = "stopped", [STATE_SKIPPED] = "skipped",
    };

    return names[state];
}

static void say_for_run(const Job *job, const char *line)
{
    const Run *run = job->data;

    run->audience->say(run->audience->data, NULL, line);
}

static void say_for_work(const Job *job, const char *line)
{
    const Work *work = job->data;

    work->run->audience->say(work->run->audience->data, work->cell->id, line);
}

static Work *work_new(Run *run, const Cell *cell)
{
    Work *work = g_new0(Work, 1);

    work->run = run;
    work->cell = cell;
    work->log = g_strdup_printf("%s/logs/%s.log", run->options->out, cell->id);
    work->job = (Job){.log = work->log, .say = say_for_work, .data = work};
    work->client = (Client){.tenant = {.job = &work->job}, .id = cell->id};
    work->stage = "waiting";
    tally_reset(&work->client.tally);
    if (!g_str_equal(cell->os, os_platform())) {
        work->state = STATE_SKIPPED;
        work->message = g_strdup_printf("this machine is %s", os_platform());
    }
    return work;
}

static void work_free(void *data)
{
    Work *work = data;

    tally_clear(&work->client.tally);
    g_free(work->log);
    g_free(work->interpreter);
    g_free(work->message);
    g_free(work->wheel);
    g_free(work);
}

static void cancel(Run *run)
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
    g_remove(work->log);
    State state = work_do(work);
    work->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (state == STATE_FAILED && run->options->fail_fast) {
        cancel(run);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->mutex);
    g_atomic_int_set(&work->state, state);
    g_cond_broadcast(&run->changed);
    g_async_queue_push(ended, work);
}

static double seconds_left(const BuildOptions *options)
{
    double elapsed = (double)(g_get_monotonic_time() - options->started) / G_USEC_PER_SEC;

    return options->deadline > 0 ? options->deadline - elapsed : G_MAXINT;
}

/* Stopping takes a moment, and so do the last uploads. */
static void *await_deadline(void *data)
{
    Run *run = data;
    const BuildOptions *options = run->options;
    double reserve = MIN(options->deadline / 20, options->remote ? 120 : 60);
    gint64 until = g_get_monotonic_time() + (gint64)((seconds_left(options) - reserve) * 1e6);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->mutex);

    while (!run->over) {
        if (!g_cond_wait_until(&run->changed, &run->mutex, until)) {
            run->past_deadline = true;
            cancel(run);
            break;
        }
    }
    return NULL;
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

/* A wheel that several cells share can fail in a later one, which takes it away from them all. */
static void follow_withdrawals(Run *run)
{
    for (guint i = 0; i < run->works->len; i++) {
        Work *work = run->works->pdata[i];
        g_autofree char *path = g_build_filename(run->options->out, work->wheel, NULL);
        if (work->wheel && file_size(path) < 0) {
            g_clear_pointer(&work->wheel, g_free);
            g_free(work->message);
            work->message = g_strdup("its wheel failed under another Python");
            work->status = STATUS_REJECTED;
            work->state = STATE_FAILED;
        }
    }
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

static bool conclude(Run *run, bool progress, GError **error)
{
    const BuildOptions *options = run->options;
    Services *services = &run->services;

    remote_close(g_steal_pointer(&services->remote),
                 os_interrupted() ? 0 : MIN(seconds_left(options) * 0.9, UPLOAD_SECONDS));
    run->load = scheduler_load(services->scheduler);
    run->status = report_status(run, progress);
    if (run->past_deadline && run->status == STATUS_FAILED && !progress) {
        job_say(&run->job, "the deadline came before any compiler step had ended, so another run "
                           "would do no better; allow more time");
    }
    /* Pruning walks the whole store, which a run that added nothing need not do. */
    if (progress) {
        store_prune(run->store, options->store_limit);
    }
    return report_write(run, error) && history_save(services->history, error) &&
           (!options->trace || trace_write(services->trace, options->trace, error));
}

static bool serve_works(Run *run, GError **error)
{
    const BuildOptions *options = run->options;
    g_autofree char *parent = g_build_filename(options->toolchain.cache, "work", NULL);
    g_autoptr(Workspace) work = workspace_new(parent, "run-", &run->job, error);
    g_autoptr(Workspace) landing =
        work ? workspace_new(options->out, ".partial-", &run->job, error) : NULL;

    run->server = landing ? server_start(&run->services, error) : NULL;
    if (!run->server) {
        return false;
    }
    run->folder = workspace_path(work);
    run->landing = workspace_path(landing);
    do_works(run);
    follow_withdrawals(run);
    bool progress = made_progress(run);
    server_stop(g_steal_pointer(&run->server));
    return conclude(run, progress, error);
}

static bool build(Run *run, GError **error)
{
    const BuildOptions *options = run->options;

    if (options->remote) {
        run->services.remote =
            remote_open(options->remote, options->remote_read_only, &run->job, error);
        if (!run->services.remote) {
            return false;
        }
    }
    run->source = source_fetch_for(&run->recipe->source, options->toolchain.cache, options->out,
                                   options->toolchain.offline, &run->job, error);
    return run->source && serve_works(run, error);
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
                 .works = g_ptr_array_new_with_free_func(work_free),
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
    for (guint i = 0; i < plan->cells->len; i++) {
        g_ptr_array_add(run->works, work_new(run, plan->cells->pdata[i]));
    }
    return run;
}

Run *run_build(const BuildOptions *options, const Recipe *recipe, const Plan *plan,
               const Audience *audience, GError **error)
{
    g_autoptr(Run) run = run_new(options, recipe, plan, audience);
    GThread *timer = g_thread_new("deadline", await_deadline, run);
    g_autoptr(GError) problem = NULL;
    bool ok = build(run, &problem);

    g_mutex_lock(&run->mutex);
    run->over = true;
    g_cond_broadcast(&run->changed);
    g_mutex_unlock(&run->mutex);
    g_thread_join(timer);
    if (!ok && run->past_deadline && error_status(problem) == STATUS_INTERRUPTED) {
        error_set(error, STATUS_FAILED, "the deadline came before the source did; allow more time");
    } else if (!ok) {
        g_propagate_error(error, g_steal_pointer(&problem));
    }
    return ok ? g_steal_pointer(&run) : NULL;
}

void run_free(Run *run)
{
    remote_close(run->services.remote, 0);
    scheduler_free(run->services.scheduler);
    history_free(run->services.history);
    g_clear_pointer(&run->services.trace, trace_free);
    g_clear_pointer(&run->source, source_free);
    g_ptr_array_unref(run->works);
    g_hash_table_unref(run->identities);
    prints_free(run->prints);
    g_mutex_clear(&run->providing);
    g_mutex_clear(&run->verifying);
    g_mutex_clear(&run->mutex);
    g_cond_clear(&run->changed);
    g_free(run->store);
    g_free(run->folder);
    g_free(run->landing);
    g_free(run);
}
