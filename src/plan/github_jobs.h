/* Deals the chosen cells out to the jobs of a GitHub Actions matrix. */
#pragma once

#include "plan/recipe_set.h"

enum {
    MOST_GITHUB_JOBS = 256
};

typedef struct {
    char *const *runners; /* each OS=LABEL[,LABEL...]; may be NULL */
    int most_jobs;
    bool split_torch; /* each torch gets jobs of its own on Linux too */
} GithubJobOptions;

/* {"include": [{"name", "os", "runner", "cells", "store"}]}. Cells of one OS and CUDA share
 * compiled code and a job, as do those of recipes that `needs` ties together. "store" is like
 * "name", but stays the same when the job's torch versions change. */
json_t *plan_to_github(const RecipeSet *set, const GithubJobOptions *options, GError **error);
