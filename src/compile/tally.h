/* What the shims of one cell have done. */
#pragma once

#include "base/json.h"
#include "protocol/messages.h"

typedef enum {
    STEP_RAN,
    STEP_REUSED,
    STEP_STOPPED, /* to run again */
    STEP_FATES,
} StepFate;

typedef struct {
    char *tool;
    gint64 steps[STEP_FATES];
    double cpu_seconds;
    gint64 peak_memory;
} ToolTally;

typedef struct {
    char *name;
    How how;
    double cpu_seconds;
    double spared_seconds; /* by the steps that were reused, as far as the history knows them */
    char *to_python, *to_torch; /* how it includes their headers; NULL unless that was seen */
    bool python_headers, torch_headers;
    bool python_free; /* it was compiled without the ones that it includes */
} FileTally;

/* Of a failed call that the build may only have been trying out. */
typedef struct {
    char *file; /* NULL when the failure is sure to end the build */
    bool calls_followed;
} Doubt;

typedef struct {
    GPtrArray *tools; /* ToolTally, in the order of their first use */
    GPtrArray *files; /* FileTally, likewise */
    GHashTable *files_by_name;
    int calls_open;
    int calls_lost; /* they ended without leaving their inputs */
    int cuda_files;
    GPtrArray *said; /* what shims had to tell the person */
    char *failure;   /* the first that is sure, or else the last */
    Cause cause;
    Doubt doubt;
    bool refused; /* the failure is one that the audit would have found */
} Tally;

void tally_reset(Tally *tally);
void tally_clear(Tally *tally);

void tally_step(Tally *tally, const char *tool, StepFate fate, double seconds, gint64 peak);
/* The file's record, made on first use. */
FileTally *tally_file(Tally *tally, const char *name);
/* Passes over a file that has no record. */
void tally_file_seconds(Tally *tally, const char *name, double seconds);
/* Takes the message. False when a failure that is sure came first. */
bool tally_fail(Tally *tally, Cause cause, char *message);
void tally_forget_failure(Tally *tally);

/* The sum over all tools. */
gint64 tally_total(const Tally *tally, StepFate fate);
guint tally_files_done(const Tally *tally);
/* The names of such files, sorted. */
GStrv tally_python_free(const Tally *tally);

/* As report.json has "steps" and "files". */
json_t *tally_steps_to_json(const Tally *tally);
json_t *tally_files_to_json(const Tally *tally);
