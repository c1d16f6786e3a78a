/* report.json, and the exit code that a run's cells add up to. */
#pragma once

#include "build/run.h"

typedef struct {
    bool progress; /* the run stored something new */
    bool troubled; /* something failed that is no cell's fault */
} Outcome;

/* Fails the cells whose wheels have left the output folder, sets the run's status, and writes the
 * report. */
bool report_conclude(Run *run, Outcome outcome, GError **error);
