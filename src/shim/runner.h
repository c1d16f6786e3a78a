/* Runs a call's steps, side by side where they allow it, each from the store if it is there. */
#pragma once

#include "shim/steps.h"
#include "shim/talk.h"

typedef struct {
    int code;
    GString *printed;
    GString *inputs; /* as compile/inputs.h has them */
    bool untracked;  /* the object depends on more than `inputs` */
    bool ran;        /* more than preprocessing did */
    Digest object;   /* the key of the last step */
} Outcome;

/* Leaves STEPS_OBJECT in the room. `why` says why the call as a whole missed. */
void runner_run(const Talk *talk, const Steps *steps, const char *room, const char *why,
                Outcome *outcome);
/* Tells the run when inputs hold Python's headers. Another Python's call then need not wait. */
void runner_note_python(const Talk *talk, const char *inputs);
