/* Verifies the wheels that an output folder holds for a set of recipes, and adds each run to its
 * records. */
#pragma once

#include "plan/recipe_set.h"
#include "toolchain/toolchain.h"
#include "wheelhouse/built_wheel.h"

typedef struct {
    const Recipe *recipe;
    const Cell *cell;
    const BuiltWheel *wheel;
    const char *project;   /* the patched source, for upstream's tests; or NULL */
    char *const *siblings; /* the paths of the wheels that the recipe needs */
} VerifierRun;

/* Another machine, which runs the wheels in this one's place. */
typedef struct {
    const char *name, *os;
    Verdict *(*verify)(void *data, const VerifierRun *run, const Job *job, GError **error);
    void *data;
} Verifier;

/* One wheel under one cell's Python and torch, on one machine. */
typedef struct {
    char *cell;
    char *recipe;      /* NULL unless there are many */
    char *host;        /* NULL for this machine */
    BuiltWheel *wheel; /* once the batch has ended, with all of its verdicts added up */
    Verdict *run;
    char *log;
} BatchResult;

typedef struct {
    const RecipeSet *set;
    ToolchainOptions toolchain;
    const Environment *given; /* to use for every cell, or NULL */
    const Verifier *host;     /* or NULL */
    const char *out;
    const GPtrArray *wheels; /* those in `out` */
    /* Hears of each result as it comes. May be NULL. */
    void (*show)(const BatchResult *result);
} Batch;

GPtrArray *batch_results_new(void);
/* Adds each BatchResult, also where a later run fails. Having no wheel to run is an error.
 * Among many recipes, one that cannot be run is named, and its status goes to *trouble. */
bool batch_verify(const Batch *batch, GPtrArray *results, Status *trouble, const Job *job,
                  GError **error);
/* The exit code for those results. */
Status batch_status(const GPtrArray *results, bool require_gpu);
