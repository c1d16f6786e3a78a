#include "scheduler/scheduler.h"

#include "base/text.h"
#include "os/machine.h"
#include "os/tree.h"
#include "scheduler/policy.h"
#include "scheduler/share.h"

/* The fastest that a step is taken to grow, in bytes a second. It sets how often we look. */
#define GROWTH (3.0 * GIB)

enum {
    SHORTEST_PAUSE = 3000, /* microseconds */
    LONGEST_PAUSE = 250000,
    STEADY_AFTER = 3 * G_USEC_PER_SEC,
    STOPS_BEFORE_ALONE = 3,
};

struct Lease {
    Demand demand; /* first, so that the policy's answer is the lease */
    Scheduler *scheduler;
    Tenant *tenant;
    GCond changed;
    int process;
    gint64 peak;
    gint64 level, level_since; /* its peak when it last grew notably */
    Cause stopped_for;
    bool had_company;
    int stops, kills, crashes;
};

struct Scheduler {
    GMutex mutex;
    GCond wake;
    GThread *watcher;
    bool ending;
    Budget budget;
    Share *share;
    gint64 portion; /* of the budget, while other runs share the machine */
    gint64 used, peak, overhead;
    int guests;
    GPtrArray *leases;
    GPtrArray *tenants; /* the open ones */
    const Tenant *sole; /* until it closes: one whose step has needed the other backends' room */
};

/* Steps are stopped this far below the budget, since they grow between two looks. */
static gint64 below(gint64 memory)
{
    return memory - memory / 50 - MIN(memory / 10, 96 * MIB);
}

static int count_running(const Scheduler *scheduler)
{
    int running = 0;

    for (guint i = 0; i < scheduler->leases->len; i++) {
        running += ((Demand *)scheduler->leases->pdata[i])->started != 0;
    }
    return running;
}

static bool may_open(const Scheduler *scheduler, const Demand *demand)
{
    return scheduler->tenants->len == 0 ||
           (!scheduler->sole && scheduler->overhead + demand->expected <= scheduler->portion / 3);
}

static void dispatch(Scheduler *scheduler)
{
    for (;;) {
        bool crowded = scheduler->guests > 0 || (scheduler->sole && scheduler->tenants->len > 1);
        bool steps_wait = false;
        for (guint i = 0; i < scheduler->leases->len; i++) {
            Lease *lease = scheduler->leases->pdata[i];
            lease->demand.held = lease->tenant->evicted || (lease->demand.alone && crowded);
            steps_wait |= !lease->demand.started && lease != lease->tenant->opening;
        }
        for (guint i = 0; i < scheduler->leases->len; i++) {
            Lease *lease = scheduler->leases->pdata[i];
            if (lease == lease->tenant->opening) {
                lease->demand.held = steps_wait || !may_open(scheduler, &lease->demand);
            }
        }
        Capacity capacity = {below(scheduler->portion), scheduler->overhead,
                             scheduler->budget.cores};
        Lease *next = (Lease *)policy_next(scheduler->leases, capacity);
        if (!next) {
            return;
        }
        if (next == next->tenant->opening) {
            g_ptr_array_add(scheduler->tenants, next->tenant);
        }
        next->demand.started = g_get_monotonic_time();
        g_cond_signal(&next->changed);
    }
}

static void stop(Lease *lease, Cause cause)
{
    lease->demand.stopping = true;
    lease->stopped_for = cause;
    lease->had_company = count_running(lease->scheduler) > 1 || lease->scheduler->guests > 0;
    os_process_kill(lease->process);
}

/* A step that outgrew its expectation is given room to grow further, until it has levelled off. */
static void note_use(Lease *lease, gint64 used)
{
    gint64 now = g_get_monotonic_time();

    lease->demand.used = used;
    lease->peak = MAX(lease->peak, used);
    if (lease->peak > lease->level + lease->level / 20) {
        lease->level = lease->peak;
        lease->level_since = now;
    } else if (now - lease->level_since > STEADY_AFTER) {
        lease->demand.expected = MAX(lease->demand.expected, lease->peak);
    }
}

static void measure(Scheduler *scheduler, OsTree *tree)
{
    gint64 oldest = g_get_monotonic_time() - (gint64)(scheduler->budget.step_seconds * 1e6);

    scheduler->used = scheduler->overhead = os_tree_sample(tree);
    scheduler->peak = MAX(scheduler->peak, scheduler->used);
    for (guint i = 0; i < scheduler->leases->len; i++) {
        Lease *lease = scheduler->leases->pdata[i];
        if (lease->process) {
            note_use(lease, os_tree_memory(tree, lease->process));
            scheduler->overhead -= lease->demand.used;
            if (lease->demand.started < oldest) {
                stop(lease, CAUSE_TIME);
            }
        } else if (!job_continues(lease->tenant->job, NULL)) {
            g_cond_signal(&lease->changed);
        }
    }
}

static void follow_machine(Scheduler *scheduler)
{
    int runs;
    gint64 total = share_update(scheduler->share, scheduler->used, &runs);

    scheduler->budget.memory = total - total / 10;
    scheduler->portion = scheduler->budget.memory / runs;
}

static void *watch(void *data)
{
    Scheduler *scheduler = data;
    g_autoptr(OsTree) tree = os_tree_new();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    gint64 followed = 0;

    while (!scheduler->ending) {
        gint64 now = g_get_monotonic_time();
        measure(scheduler, tree);
        if (scheduler->share && now - followed > G_USEC_PER_SEC) {
            follow_machine(scheduler);
            followed = now;
        }
        /* A step that runs alone may go beyond this run's portion. */
        int running = count_running(scheduler);
        Capacity capacity = {below(running > 1 ? scheduler->portion : scheduler->budget.memory),
                             scheduler->overhead, scheduler->budget.cores};
        for (Demand *victim; (victim = policy_victim(scheduler->leases, capacity));) {
            stop((Lease *)victim, CAUSE_MEMORY);
        }
        dispatch(scheduler);
        double pause =
            (double)(capacity.memory - scheduler->used) / GROWTH / scheduler->budget.cores;
        g_cond_wait_until(&scheduler->wake, &scheduler->mutex,
                          g_get_monotonic_time() +
                              (gint64)CLAMP(pause * 1e6, SHORTEST_PAUSE, LONGEST_PAUSE));
    }
    return NULL;
}

Scheduler *scheduler_new(Budget budget)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);

    scheduler->budget = budget;
    scheduler->portion = budget.memory;
    scheduler->leases = g_ptr_array_new();
    scheduler->tenants = g_ptr_array_new();
    g_mutex_init(&scheduler->mutex);
    g_cond_init(&scheduler->wake);
    if (budget.cores == 0) {
        scheduler->budget.cores = os_available_cores("/");
    }
    if (budget.memory == 0) {
        scheduler->share = share_join();
        follow_machine(scheduler);
    }
    scheduler->watcher = g_thread_new("watcher", watch, scheduler);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    g_mutex_lock(&scheduler->mutex);
    scheduler->ending = true;
    g_cond_signal(&scheduler->wake);
    g_mutex_unlock(&scheduler->mutex);
    g_thread_join(scheduler->watcher);
    g_clear_pointer(&scheduler->share, share_leave);
    g_ptr_array_unref(scheduler->leases);
    g_ptr_array_unref(scheduler->tenants);
    g_cond_clear(&scheduler->wake);
    g_mutex_clear(&scheduler->mutex);
    g_free(scheduler);
}

Load scheduler_load(Scheduler *scheduler)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);
    Load load = {
        scheduler->budget, scheduler->used, scheduler->peak, count_running(scheduler), 0, 0};
    double longest = 0;
    bool guessed = false;

    load.waiting = (int)scheduler->leases->len - load.running;
    for (guint i = 0; i < scheduler->leases->len; i++) {
        const Demand *demand = scheduler->leases->pdata[i];
        double left = policy_seconds_left(demand, g_get_monotonic_time());
        guessed |= demand->guessed;
        longest = MAX(longest, left);
        load.seconds_left += left / load.budget.cores;
    }
    load.seconds_left = MAX(load.seconds_left, longest);
    /* A guess cannot tell that the end is near. */
    if (guessed && load.seconds_left < 60) {
        load.seconds_left = 0;
    }
    return load;
}

Lease *lease_new(Scheduler *scheduler, Tenant *tenant, Cost cost, double rank)
{
    Lease *lease = g_new0(Lease, 1);

    lease->demand = (Demand){.expected = cost.peak, .rank = rank};
    lease->scheduler = scheduler;
    lease->tenant = tenant;
    g_cond_init(&lease->changed);
    return lease;
}

void lease_mark_guessed(Lease *lease)
{
    lease->demand.guessed = true;
}

void lease_set_priority(Lease *lease, double seconds)
{
    lease->demand.discount = lease->demand.rank - seconds;
}

bool lease_wait(Lease *lease, GError **error)
{
    Scheduler *scheduler = lease->scheduler;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);

    if (!g_ptr_array_find(scheduler->leases, lease, NULL)) {
        g_ptr_array_add(scheduler->leases, lease);
    }
    dispatch(scheduler);
    while (job_continues(lease->tenant->job, error)) {
        if (lease->demand.started) {
            return true;
        }
        g_cond_wait(&lease->changed, &scheduler->mutex);
    }
    return false;
}

void lease_watch(Lease *lease, int process)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->scheduler->mutex);

    lease->process = process;
    lease->demand.stoppable = true;
}

/* Waiting backends hold memory that a step cannot do without. Their steps are in the store. */
static bool evict_others(Scheduler *scheduler, const Tenant *kept)
{
    if (kept->evicted) {
        return true;
    }
    for (guint i = 0; i < scheduler->tenants->len; i++) {
        Tenant *tenant = scheduler->tenants->pdata[i];
        if (tenant != kept) {
            tenant->evicted = true;
            g_atomic_int_set(&tenant->job->cancelled, 1);
        }
    }
    scheduler->sole = kept;
    return scheduler->tenants->len > 1;
}

static void judge_stopped(Lease *lease, Ending *ending)
{
    Scheduler *scheduler = lease->scheduler;
    g_autofree char *peak = size_format(lease->peak);
    g_autofree char *budget = size_format(scheduler->budget.memory);
    g_autofree char *overhead = size_format(scheduler->overhead);

    lease->demand.expected = MAX(lease->demand.expected, lease->peak + lease->peak / 2);
    lease->demand.alone = ++lease->stops >= STOPS_BEFORE_ALONE || !lease->had_company;
    ending->again = lease->had_company || evict_others(scheduler, lease->tenant);
    ending->note =
        ending->again
            ? g_strdup_printf("stopped at %s to stay inside the budget; it runs again later", peak)
            : g_strdup_printf("it needs more than %s even alone; the budget is %s, of which the "
                              "build itself takes %s. Raise --memory or use a larger machine",
                              peak, budget, overhead);
}

static void judge(Lease *lease, Ending *ending)
{
    g_autofree char *peak = size_format(lease->peak);
    g_autofree char *limit = duration_format(lease->scheduler->budget.step_seconds);

    if (ending->cause == CAUSE_TIME) {
        ending->note = g_strdup_printf("it still ran after %s; see --step-timeout", limit);
    } else if (ending->cause == CAUSE_MEMORY && lease->stopped_for) {
        judge_stopped(lease, ending);
    } else if (ending->cause == CAUSE_MEMORY) {
        ending->again = lease->demand.alone = ++lease->kills == 1;
        ending->note = g_strdup_printf(ending->again ? "killed at %s; it runs again, alone"
                                                     : "killed at %s although it ran alone; "
                                                       "the machine cannot give it more",
                                       peak);
    } else if (ending->cause == CAUSE_CRASH) {
        ending->again = ++lease->crashes == 1;
        ending->note = g_strdup(ending->again ? "crashed; it runs again" : "it crashed twice");
    }
}

void lease_end(Lease *lease, Ending *ending)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->scheduler->mutex);

    ending->peak = lease->peak = MAX(lease->peak, ending->peak);
    if (ending->cause != CAUSE_NONE && lease->stopped_for) {
        ending->cause = lease->stopped_for;
    }
    judge(lease, ending);
    lease->process = 0;
    lease->peak = lease->level = 0;
    lease->stopped_for = CAUSE_NONE;
    if (ending->again) {
        lease->demand = (Demand){.expected = lease->demand.expected,
                                 .rank = lease->demand.rank,
                                 .discount = lease->demand.discount,
                                 .alone = lease->demand.alone};
    } else {
        g_ptr_array_remove(lease->scheduler->leases, lease);
    }
    dispatch(lease->scheduler);
}

static void release(Lease *lease)
{
    os_process_kill(lease->process);
    g_ptr_array_remove(lease->scheduler->leases, lease);
    dispatch(lease->scheduler);
    g_cond_clear(&lease->changed);
    g_free(lease);
}

void lease_free(Lease *lease)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lease->scheduler->mutex);

    release(lease);
}

bool scheduler_open(Scheduler *scheduler, Tenant *tenant, gint64 expected, GError **error)
{
    tenant->opening = lease_new(scheduler, tenant, (Cost){0, expected}, -1);
    return lease_wait(tenant->opening, error);
}

void scheduler_settle(Scheduler *scheduler, Tenant *tenant)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);

    g_clear_pointer(&tenant->opening, release);
}

void scheduler_close(Scheduler *scheduler, Tenant *tenant)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);

    g_clear_pointer(&tenant->opening, release);
    g_ptr_array_remove(scheduler->tenants, tenant);
    if (scheduler->sole == tenant) {
        scheduler->sole = NULL;
    }
    /* Measure again before anything is admitted into the room that the backend left. */
    g_cond_signal(&scheduler->wake);
}

void scheduler_count_guest(Scheduler *scheduler, int change)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->mutex);

    scheduler->guests += change;
}
