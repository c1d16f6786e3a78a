#include "build/report.h"

#include "os/process.h"

Status report_status(const Run *run, bool progress)
{
    bool stopped = false;
    bool rejected = false;
    bool failed = false;
    bool unverified = false;

    for (guint i = 0; i < run->works->len; i++) {
        const Work *work = run->works->pdata[i];
        State state = work_state(work);
        stopped |= state == STATE_STOPPED;
        rejected |= work->status == STATUS_REJECTED;
        failed |= state == STATE_FAILED && work->status != STATUS_REJECTED;
        unverified |= state == STATE_AUDITED;
    }
    if (os_interrupted()) {
        return STATUS_INTERRUPTED;
    }
    /* One cell's failure must not cost the others their continuation: it fails again at the end. */
    if (stopped && run->past_deadline) {
        return progress ? STATUS_DEADLINE : STATUS_FAILED;
    }
    if (failed || rejected) {
        return failed ? STATUS_FAILED : STATUS_REJECTED;
    }
    return unverified && run->options->require_gpu ? STATUS_NO_GPU : STATUS_OK;
}

static json_t *describe_work(const Work *work)
{
    const Tally *tally = &work->client.tally;
    json_t *cell = cell_to_json(work->cell);
    bool has_cause = work_state(work) == STATE_FAILED && tally->cause != CAUSE_NONE;

    json_object_update_new(
        cell,
        json_pack("{ss ss* ss* ss* so ss* ss* sf sO sO}", "state", state_name(work_state(work)),
                  "wheel", work->wheel, "sha256", work->wheel ? work->sha256.hex : NULL, "origin",
                  work->wheel ? work->origin : NULL, "message", json_from_text(work->message),
                  "cause", has_cause ? cause_name(tally->cause) : NULL, "log",
                  file_size(work->log) > 0 ? path_below(work->log, work->run->options->out) : NULL,
                  "seconds", work->seconds, "steps", tally->steps, "files", tally->files));
    json_object_set_new(cell, "interpreter", json_from_text(work->interpreter));
    return cell;
}

bool report_write(const Run *run, GError **error)
{
    g_autofree char *path = g_build_filename(run->options->out, "report.json", NULL);
    double seconds = (double)(g_get_monotonic_time() - run->options->started) / G_USEC_PER_SEC;
    json_t *cells = json_array();

    for (guint i = 0; i < run->works->len; i++) {
        json_array_append_new(cells, describe_work(run->works->pdata[i]));
    }
    g_autoptr(json_t) report = json_pack(
        "{si ss si sf si s{sI sI} so so}", "format", 1, "name", run->recipe->name, "status",
        run->status, "seconds", seconds, "cores", run->load.budget.cores, "memory", "budget",
        (json_int_t)run->load.budget.memory, "peak", (json_int_t)run->load.peak, "cells", cells,
        "dropped", plan_dropped_to_json(run->plan));
    return json_write(path, report, error);
}
