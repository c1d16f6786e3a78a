/* Lends cores and memory to the steps of every cell in a run, and watches what they really use. */
#pragma once

#include "io/job.h"
#include "protocol/cause.h"
#include "scheduler/history.h"

typedef struct {
    gint64 memory;       /* 0: what the machine has free, shared with other runs */
    int cores;           /* 0: those that we may use */
    double step_seconds; /* a step that runs longer has hung */
} Budget;

typedef struct Scheduler Scheduler;
typedef struct Lease Lease;

/* A cell, as the scheduler knows it. */
typedef struct {
    Job *job;
    bool evicted; /* its job was cancelled to make room, and it should begin again */
    Lease *opening;
} Tenant;

typedef struct {
    Budget budget;
    gint64 used, peak;
    int running, waiting;
    double seconds_left; /* of the work that has been asked for; 0 if nobody can tell */
} Load;

Scheduler *scheduler_new(Budget budget);
void scheduler_free(Scheduler *scheduler);
Load scheduler_load(Scheduler *scheduler);

/* Waits until there is an idle core, and room for one more build backend of that size. */
bool scheduler_open(Scheduler *scheduler, Tenant *tenant, gint64 expected, GError **error);
/* The backend has started up, and from now on mostly waits for its compilers. */
void scheduler_settle(Scheduler *scheduler, Tenant *tenant);
void scheduler_close(Scheduler *scheduler, Tenant *tenant);

/* Work without a lease, such as an installer, begins (+1) or ends (-1). While there is any, no step
 * counts as having run alone. */
void scheduler_count_guest(Scheduler *scheduler, int change);

/* `rank` is the seconds of work that cannot end before this step does, or G_MAXINT for a step that
 * goes first because that is not yet known. */
Lease *lease_new(Scheduler *scheduler, Tenant *tenant, Cost cost, double rank);
/* Before lease_wait, for a step that has never run: its rank tells little of the time left. */
void lease_mark_guessed(Lease *lease);
/* Before lease_wait: it takes its turn as if this were its rank. */
void lease_set_priority(Lease *lease, double seconds);
/* Waits for one core and the expected memory. Fails only when the tenant's job is cancelled. */
bool lease_wait(Lease *lease, GError **error);
/* Names the process that holds the lease, which can then be measured and stopped. */
void lease_watch(Lease *lease, int process);

typedef struct {
    Cause cause; /* as the holder saw it; lease_end corrects it */
    gint64 peak; /* likewise */
    bool again;  /* the step is back in the queue: wait, and run it again */
    char *note;  /* for the person: why again, or why not; may be NULL */
} Ending;

void lease_end(Lease *lease, Ending *ending);
/* Kills the process, if it still holds the lease. */
void lease_free(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_free)
