/* A cell as a run holds it. The type is in run.h. */
#pragma once

#include "build/run.h"

/* A cell for another platform begins as skipped. */
Work *work_new(Run *run, const Cell *cell);
void work_free(Work *work);
