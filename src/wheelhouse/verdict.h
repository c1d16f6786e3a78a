/* The outcome of one run of a wheel. It belongs to the wheel's bytes, one Runtime, one GPU model
 * and the checks that ran. docs/verify.md describes its JSON, the verification record. */
#pragma once

#include "compat/gpu.h"
#include "wheelhouse/checks.h"
#include "wheelhouse/runtime.h"

/* From the lowest to the highest. */
typedef enum {
    STATE_FAILED,
    STATE_AUDITED,
    STATE_TESTED,
    STATE_VERIFIED,
} State;

const char *state_name(State state);
/* One line that begins with the state's name. */
char *state_describe(State state, const char *summary);
/* Takes NULL. */
bool state_parse(const char *name, State *state);
/* The version of a JSON document that holds states. It is 2 only where one of them is `tested`,
 * so that a reader of version 1 goes on reading all others. */
int state_format(bool has_tested);

typedef enum {
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_SKIPPED,
} CheckState;

const char *check_state_name(CheckState state);

/* One case of a check, the script, or all of upstream's tests. */
typedef struct {
    char *name;
    bool upstream; /* it is no check */
    CheckState state;
    const char *kind; /* of a failure; never freed */
    char *reason;
    GStrv kernels; /* the bare names of those that it launched */
    bool compared;
    double error, limit;
    int tests_passed;
} CheckResult;

void check_result_free(CheckResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckResult, check_result_free)

/* How the driver took the wheel's images for one GPU. */
typedef struct {
    bool tried;
    int loaded, kernels;
    GPtrArray *faults; /* a line for each file, which names it */
} ImageReport;

/* Which of the wheel's kernels ran. */
typedef struct {
    int ran, total;
    GPtrArray *missed_templates, *missed_files; /* the names of those of which none did */
} Reach;

/* A text is NULL where an older record lacks it. */
typedef struct {
    State state;
    char *summary;
    char *python_series; /* the cell's */
    char *cell_torch;    /* only for a wheel on torch's stable ABI */
    Gpu *gpu;            /* NULL when it ran on none */
    bool jit_only;
    ImageReport images;
    Checks *checks;
    char *python, *torch; /* the environment's versions */
    char *environment;    /* a digest of its packages and the driver */
    char *setup;          /* of that and the checks' folder */
    char *time;
    char *record;   /* its file in the output folder; NULL for one from an index or a release */
    bool inherited; /* it comes from an index or a release */

    /* Only of a run that has just been made: */
    GPtrArray *results; /* CheckResult */
    Reach reach;
} Verdict;

/* Verdicts are counted references. A new one is `audited`, of checks that nothing is known of. */
Verdict *verdict_new(void);
Verdict *verdict_ref(Verdict *verdict);
void verdict_unref(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_unref)

/* Makes it that cell's. */
void verdict_bind(Verdict *verdict, const Cell *cell);
Runtime verdict_runtime(const Verdict *verdict);

void verdict_conclude(Verdict *verdict, State state, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* For a person: the summary, then a line for each result. */
char *verdict_describe(const Verdict *verdict);

json_t *verdict_to_json(const Verdict *verdict);
/* Just what adding it up with others takes. */
json_t *verdict_to_brief_json(const Verdict *verdict, bool dated);
/* Takes either. NULL when it has no state. */
Verdict *verdict_from_json(const json_t *object);
/* Also reads what only a run that has just been made has. */
Verdict *verdict_from_whole_json(const json_t *object);
