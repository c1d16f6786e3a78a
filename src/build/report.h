/* report.json, and the exit code that a run's cells add up to. */
#pragma once

#include "build/run.h"

/* `progress` says whether the run stored anything new. */
Status report_status(const Run *run, bool progress);
bool report_write(const Run *run, GError **error);
