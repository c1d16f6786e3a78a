#include "scheduler/policy.h"

/* A step that has outgrown its record may well grow further. */
static gint64 reserved(const Demand *demand)
{
    return demand->used > demand->expected + demand->expected / 8
               ? demand->used + demand->used / 2
               : MAX(demand->expected, demand->used);
}

static double priority(const Demand *demand)
{
    return demand->rank - demand->discount;
}

static Demand *longest_waiting(const GPtrArray *demands, gint64 at_most, bool with_alone)
{
    Demand *best = NULL;

    for (guint i = 0; i < demands->len; i++) {
        Demand *demand = demands->pdata[i];
        if (!demand->started && !demand->held && demand->expected <= at_most &&
            (with_alone || !demand->alone) && (!best || priority(demand) > priority(best))) {
            best = demand;
        }
    }
    return best;
}

Demand *policy_next(const GPtrArray *demands, Capacity capacity)
{
    Demand *first = longest_waiting(demands, G_MAXINT64, true);
    gint64 free_now = capacity.memory - capacity.overhead;
    int running = 0;

    if (!first) {
        return NULL;
    }
    /* What is left for lesser steps once `first` has its turn. */
    gint64 free_then = free_now - first->expected;
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = demands->pdata[i];
        if (demand->started && demand->alone) {
            return NULL;
        }
        if (demand->started) {
            running++;
            free_now -= reserved(demand);
            free_then -= priority(demand) < priority(first) ? reserved(demand) : 0;
        }
    }
    /* An expectation can be wrong, so only a step that is really too large fails. */
    if (running == 0) {
        return first;
    }
    if (running >= capacity.cores || first->alone) {
        return NULL;
    }
    return first->expected <= free_now ? first
                                       : longest_waiting(demands, MIN(free_now, free_then), false);
}

Demand *policy_victim(const GPtrArray *demands, Capacity capacity)
{
    Demand *youngest = NULL;
    gint64 used = capacity.overhead;

    for (guint i = 0; i < demands->len; i++) {
        Demand *demand = demands->pdata[i];
        if (!demand->started || demand->stopping) {
            continue;
        }
        used += demand->used;
        if (demand->stoppable && (!youngest || demand->started > youngest->started)) {
            youngest = demand;
        }
    }
    return used > capacity.memory ? youngest : NULL;
}

/* A step that has never run before is taken to be at most half done. */
double policy_seconds_left(const Demand *demand, gint64 now)
{
    double elapsed = demand->started ? (double)(now - demand->started) / G_USEC_PER_SEC : 0;

    return demand->rank < G_MAXINT ? MAX(demand->rank - elapsed, demand->guessed ? elapsed : 0) : 0;
}
