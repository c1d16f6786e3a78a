/* Adds a wheel's verdicts up to its state. docs/verify.md gives the rules. */
#pragma once

#include "compat/targets.h"
#include "wheelhouse/verdict.h"

/* All that is known of the runs of one wheel's bytes, and what they must match to count. */
typedef struct {
    GPtrArray *runs;  /* Verdict, oldest first */
    Checks *checks;   /* the current ones */
    GArray *runtimes; /* of the cells that it serves; each needs a pass */
} Verdicts;

Verdicts *verdicts_new(void);
void verdicts_free(Verdicts *verdicts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdicts, verdicts_free)

/* Appends a run. Its Runtime counts among `runtimes`, and its checks become the current ones, which
 * is all that a command without a recipe can know. */
void verdicts_add(Verdicts *verdicts, Verdict *run);
/* Makes the recipe's checks, as they are on the disk now, the current ones. */
void verdicts_use_checks(Verdicts *verdicts, const VerifySpec *spec);
/* Puts what an index or a release knows of the same bytes before the runs. */
void verdicts_inherit(Verdicts *verdicts, const Verdicts *earlier);

/* The newest failure that no later pass has lifted, or NULL. `under` NULL stands for any. */
const Verdict *verdicts_failure(const Verdicts *verdicts, const Runtime *under);
/* Whether the current checks have run under that, on that GPU model or, for NULL, at all. */
bool verdicts_have_run(const Verdicts *verdicts, const Runtime *under, const char *gpu);

typedef struct {
    State state;
    char *summary;
    GPtrArray *gpus; /* the names of those that passed it */
    bool jit_only;
} Standing;

/* For one cell, or with NULL for the whole wheel. */
Standing verdicts_add_up(const Verdicts *verdicts, const Runtime *under);
/* Those of the wheel's targets whose code no pass has run. */
Targets *verdicts_untried(const Verdicts *verdicts, const Targets *targets);
void standing_clear(Standing *standing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Standing, standing_clear)

/* Says that a failure is an earlier run's, and how to clear it. */
char *failure_describe_cure(const Verdict *failure);

/* What an index or a release keeps: the passes that count and the failures that stand. Without
 * dates, wheels that passed alike give equal text. */
json_t *verdicts_to_json(const Verdicts *verdicts, bool date_passes);
Verdicts *verdicts_from_json(const json_t *object);
/* For a wheel of which just a state was kept. `python` may be NULL. */
Verdicts *verdicts_from_state(State state, const char *summary, const char *python);
