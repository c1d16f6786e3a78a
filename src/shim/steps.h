/* The steps that turn one source file into an object, all in one private folder. */
#pragma once

#include "shim/call.h"

#define STEPS_OBJECT "object.o"

typedef struct {
    const char *tool; /* preprocess, cudafe++, cicc, ptxas, fatbinary, compile or c++ */
    char *target;     /* "90a", or "" */
    bool host;        /* the host compiler runs it */
    bool quiet;       /* a later step repeats its warnings */
    GPtrArray *argv;
    GPtrArray *inputs, *outputs; /* in the private folder */
} Step;

typedef struct {
    GPtrArray *list;      /* each after those that write its inputs */
    GPtrArray *variables; /* NAME=value, from nvcc */
    char *module_id_file; /* for the caller to write, or NULL */
} Steps;

/* A preprocess step writes its first output, and a depfile of that name with ".d" added. Its
 * second output is for the caller to write: the digests of the files that it read. */
Steps *steps_of_host(const Call *call);
/* From what `nvcc --dryrun --keep` printed. NULL, with *obstacle, unless all of it is understood.
 */
Steps *steps_of_dry_run(const Setup *setup, const Call *call, const char *text, char **obstacle);
void steps_free(Steps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Steps, steps_free)

bool step_preprocesses(const Step *step);
/* Whether `later` reads something that `earlier` writes. */
bool step_needs(const Step *later, const Step *earlier);
