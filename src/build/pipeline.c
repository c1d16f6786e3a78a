#include "build/pipeline.h"

#include "base/text.h"
#include "build/finish.h"
#include "build/gate.h"
#include "build/siblings.h"
#include "build/wheel_cache.h"
#include "build/work_folder.h"
#include "compile/backend.h"
#include "wheel/name.h"

#include <errno.h>

/* Of a cell that has ended with a wheel, be it one that failed. */
static void take_wheel_of(Attempt *attempt, const CellRun *other)
{
    const char *out = attempt->machine->options->out;
    const char *file = other->wheel ?: other->rejected;
    g_autofree char *folder = wheelhouse_failed_folder(out);
    g_autofree char *passed = g_build_filename(out, file, NULL);
    g_autofree char *failed = g_build_filename(folder, file, NULL);
    g_autofree char *copy = cell_build_path(&attempt->build, file);

    /* A copy, since the wheel moves to failed/ as soon as it fails in a third cell. */
    bool copied = other->wheel && file_copy(passed, copy, NULL);
    g_free(attempt->wheel);
    attempt->wheel = g_strdup(copied                                 ? copy
                              : other->wheel && path_is_file(passed) ? passed
                                                                     : failed);
    attempt->sha256 = other->sha256;
    /* The other's own entry answers for it next time. */
    g_clear_pointer(&attempt->inputs, g_free);
    attempt->work->origin = "shared";
}

/* Takes the leader's wheel, if that is abi3 or py3-none and serves this Python too. That goes for
 * one that failed, which a second build under its name would only hide. Waiting for the leader
 * costs nothing until it meets a file that is real work for each Python. */
static bool share_leaders(Attempt *attempt, bool to_its_end)
{
    const CellRun *leader = attempt->work->leader;

    attempt_enter(attempt, "waiting");
    const char *file = leader && cell_run_await(leader, attempt->job, !to_its_end)
                           ? leader->wheel ?: leader->rejected
                           : NULL;
    g_autoptr(WheelName) name = file ? wheel_name_parse(file, NULL) : NULL;
    if (!name || !wheel_name_serves_python(name, attempt->work->cell->python.name)) {
        return false;
    }
    take_wheel_of(attempt, leader);
    return true;
}

static char *compile(Attempt *attempt, GError **error)
{
    Scheduler *scheduler = attempt->machine->services.scheduler;
    Client *client = &attempt->work->client;
    gint64 backend = attempt->environment->torch_version ? 700 * MIB : 64 * MIB;
    char *wheel = NULL;

    if (scheduler_open(scheduler, &client->tenant, backend, error) &&
        attempt_lay_out(attempt, error)) {
        attempt_enter(attempt, "compile");
        attempt->build.key = wheel_cache_key(attempt);
        job_say(attempt->job, "compiling with nvcc %s and %s; log: %s", attempt->compilers->version,
                attempt->compilers->host_version, attempt->job->log);
        wheel = backend_build(&attempt->build, attempt->machine->server, client,
                              scheduler_load(scheduler).budget, error);
    }
    scheduler_close(scheduler, &client->tenant);
    return wheel;
}

static bool tag(Attempt *attempt, const char *built, GError **error)
{
    const Run *run = attempt->run;
    const Tally *tally = &attempt->work->client.tally;
    g_autofree char *label =
        cell_label(attempt->work->cell, run->recipe, run->source->revision, run->source->commit);
    g_autoptr(json_t) record = attempt_record(attempt, tally);

    attempt_enter(attempt, "tag");
    wheel_cache_gather_inputs(attempt, built);
    attempt->wheel = finish_wheel(attempt, built, label, record, error);
    return attempt->wheel && digest_of_file(attempt->wheel, &attempt->sha256, error);
}

static bool make_wheel(Attempt *attempt, GError **error)
{
    g_autofree char *built = compile(attempt, error);

    if (!built || !tag(attempt, built, error)) {
        return false;
    }
    attempt->work->origin = "built";
    /* Two builds must not take one file name. */
    g_autoptr(WheelName) name = wheel_name_parse(attempt->wheel, error);
    return name && ((wheel_name_spans_pythons(name) && share_leaders(attempt, true)) ||
                    gate_audit(attempt, error));
}

/* With empty files in place of other shards' objects, upstream's last steps may well fail. */
static bool compile_share(Attempt *attempt, GError **error)
{
    const Tally *tally = &attempt->work->client.tally;
    g_autoptr(GError) problem = NULL;
    g_autofree char *built = compile(attempt, &problem);

    if (problem &&
        (tally->failure || tally->files->len == 0 || error_status(problem) == STATUS_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    return true;
}

static CellState pass_stages(Attempt *attempt, GError **error)
{
    CellRun *work = attempt->work;

    if (!job_continues(&work->job, error) || !siblings_await(attempt, error)) {
        return CELL_FAILED;
    }
    if (work->builder && cell_run_shards(work) > 0) {
        return CELL_COMPILED;
    }
    if (!attempt_provide(attempt, error)) {
        return CELL_FAILED;
    }
    g_free(work->interpreter);
    work->interpreter = g_strdup(attempt->environment->python);
    bool stored = !work->builder && wheel_cache_take(attempt);
    work->origin = stored ? "store" : NULL;
    if (cell_run_shards(work) > 0) {
        return stored || compile_share(attempt, error) ? CELL_COMPILED : CELL_FAILED;
    }
    if (work->builder) {
        take_wheel_of(attempt, work->builder);
    }
    if (!(attempt->wheel || share_leaders(attempt, false) || make_wheel(attempt, error)) ||
        !gate_verify(attempt, error) || !gate_deliver(attempt, error)) {
        return CELL_FAILED;
    }
    wheel_cache_put(attempt);
    return cell_state_of(attempt->state);
}

/* A tool that cannot write often says something else, or nothing: its log may be on that disk. */
static void blame_full_disk(CellRun *work, GError **error)
{
    const char *full = work_folder_full_disk(work->run->machine);
    g_autoptr(GMutexLocker) locker = server_lock(work->run->machine->server);

    if (full || (!work->client.tally.failure && strstr((*error)->message, g_strerror(ENOSPC)))) {
        work->client.tally.cause = CAUSE_DISK;
    }
    if (full) {
        g_prefix_error(error, "no space is left on the disk that holds %s\n", full);
    }
}

static CellState attempt_cell(CellRun *work, GError **error)
{
    g_auto(Attempt) attempt = {
        .work = work, .run = work->run, .machine = work->run->machine, .job = &work->job};
    CellState state = pass_stages(&attempt, error);

    /* Now, before the attempt's folder is removed and makes room. */
    if (error_status(*error) == STATUS_FAILED) {
        blame_full_disk(work, error);
    }
    return state;
}

static void begin_again(CellRun *work)
{
    g_autoptr(GMutexLocker) locker = server_lock(work->run->machine->server);

    tally_reset(&work->client.tally);
    work->client.tenant.evicted = false;
    g_atomic_int_set(&work->job.cancelled, 0);
}

CellState pipeline_run(CellRun *work)
{
    g_autoptr(GError) error = NULL;
    CellState state = attempt_cell(work, &error);

    while (error_status(error) == STATUS_INTERRUPTED && work->client.tenant.evicted) {
        g_clear_error(&error);
        job_say(&work->job, "set aside until there is memory for it");
        begin_again(work);
        state = attempt_cell(work, &error);
    }
    work->status = error_status(error);
    if (error) {
        g_free(work->message);
        work->message = work->status == STATUS_INTERRUPTED ? NULL : g_strdup(error->message);
        job_log(&work->job, "%s", error->message);
    }
    return work->status == STATUS_INTERRUPTED ? CELL_STOPPED : state;
}
