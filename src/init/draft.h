/* The text of a first matrix file and of the workflow that builds it. Pure. */
#pragma once

#include "compat/compat.h"
#include "init/survey.h"
#include "plan/recipe.h"

/* What is at hand, so that the first build needs few downloads. Each may be NULL or 0. */
typedef struct {
    const char *os, *python, *cuda;
    int gpu_sm;
    const char *schema; /* the address of the JSON Schema, for editors */
    const char *checks; /* the checks file that is drafted with it */
} DraftMachine;

/* The source is a release on PyPI or, where `release` has no location, the file's own folder. */
char *draft_matrix(const Survey *survey, const SourceSpec *release, const DraftMachine *machine,
                   const Compat *compat);
/* `matrix` is the file's path in its repository, and `uses` is OWNER/NAME@REF. */
char *draft_workflow(const char *matrix, const char *uses, GError **error);
