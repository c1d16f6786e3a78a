#include "build/work.h"

#include "os/machine.h"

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

static void say_for_work(const Job *job, const char *line)
{
    const Work *work = job->data;

    work->run->audience->say(work->run->audience->data, work->cell->id, line);
}

Work *work_new(Run *run, const Cell *cell)
{
    Work *work = g_new0(Work, 1);

    work->run = run;
    work->cell = cell;
    work->log = wheelhouse_log(run->wheelhouse, cell->id);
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

void work_free(Work *work)
{
    tally_clear(&work->client.tally);
    g_free(work->log);
    g_free(work->interpreter);
    g_free(work->message);
    g_free(work->wheel);
    g_free(work);
}
