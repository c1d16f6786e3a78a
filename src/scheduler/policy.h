/* Decides which step starts next, and which one must stop. */
#pragma once

#include "base/error.h"

typedef struct {
    gint64 expected; /* its peak */
    gint64 used;     /* now, while it runs */
    double rank;     /* seconds of work that cannot end before it does; longest goes first */
    gint64 started;  /* when; 0 while it waits */
    bool guessed;    /* and so is its rank */
    bool alone;      /* it must have the machine to itself */
    bool held;       /* it may not start yet */
    bool stoppable;
    bool stopping;
    double discount; /* taken off its rank when the next step is chosen */
} Demand;

typedef struct {
    gint64 memory;   /* for everything */
    gint64 overhead; /* what is in use outside any step */
    int cores;
} Capacity;

/* Until the work that its rank stands for has ended. `now` is as `started`. */
double policy_seconds_left(const Demand *demand, gint64 now);

/* Both take an array of Demand, oldest request first, and return one of them or NULL. */
Demand *policy_next(const GPtrArray *demands, Capacity capacity);
Demand *policy_victim(const GPtrArray *demands, Capacity capacity);
