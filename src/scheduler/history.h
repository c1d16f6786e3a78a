/* What each step took before. It lies in the store's folder, and travels with it. */
#pragma once

#include "plan/cell.h"
#include "plan/recipe.h"

typedef struct History History;

typedef struct {
    const char *project; /* the recipe's name */
    const char *file, *tool;
    const char *target; /* "90a", or "" for a step that serves every target */
} StepName;

typedef struct {
    double seconds;
    gint64 peak;
} Cost;

/* Empty where there is none. `store` is the folder "store" in the cache. */
History *history_load(const char *store);
/* Adds what another history's file holds and this one lacks. */
void history_merge(History *history, const char *text);
/* Keeps what other runs have written meanwhile. What a failed save held goes into the next. */
bool history_save(History *history, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* Whether the step has a record of its own. */
bool history_knows(const History *history, const StepName *step);
/* The step's own record; else a cautious guess from its project's other steps, or from none. */
Cost history_expect(const History *history, const StepName *step);
void history_record(History *history, const StepName *step, Cost cost);

/* The CPU seconds of one file's steps from an empty store; 0 when it has no history. */
double history_file_seconds(const History *history, const Recipe *recipe, const char *file,
                            const Cell *cell);
/* The CPU seconds of a cell's steps from an empty store, and the peak of the largest one.
 * False when the project has no history. */
bool history_forecast(const History *history, const Recipe *recipe, const Cell *cell, Cost *cost);
