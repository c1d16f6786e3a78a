/* Runs a call's steps, side by side where they allow it, each from the store if it is there. */
#pragma once

#include "shim/result.h"
#include "shim/steps.h"

typedef struct {
    int code;
    Result result;
    bool exact;       /* the result follows from its inputs, and its object is in the store */
    bool ran;         /* more than preprocessing did */
    bool stored;      /* it came from the store as a whole */
    char *obstacle;   /* why only the real compiler in the caller's folder can answer; or NULL */
    bool halted;      /* the obstacle is only a review's reason */
    bool python_free; /* of a whole call: it took the stand-in for torch/python.h */
} Outcome;

typedef struct {
    const char *why; /* the call as a whole missed */
    bool trial;      /* an error in the source is an obstacle, and never the cell's failure */
    /* Is shown the stable names of the files that a preprocess step read, before anything is made
     * of its output. It returns NULL, or why the call is to halt. It runs on several threads. */
    char *(*review)(const void *data, const GPtrArray *files);
    const void *data;
} Course;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)
/* Whether a whole call's result may go into its list: it follows from inputs that were all seen. */
bool outcome_may_be_kept(const Outcome *outcome, const ShimConfig *config);

/* Leaves STEPS_OBJECT in the step folder. */
void runner_run(const ShimClient *client, const Steps *steps, const char *step_folder,
                const Course *course, Outcome *outcome);
