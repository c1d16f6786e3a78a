/* Installs a wheel, loads it and its device code, and runs a recipe's checks on this machine's GPU.
 */
#pragma once

#include "io/job.h"
#include "toolchain/toolchain.h"
#include "wheelhouse/standing.h"

/* The folder, beside site-packages, in which a run installs the wheels that the recipe needs. */
#define SIBLING_SITE "needed-packages"

typedef struct {
    const Recipe *recipe;
    const Environment *environment;
    const char *project; /* the patched source, for upstream's own tests; NULL without them */
    const char *scratch; /* an existing folder to work in */
    const Cell *cell;
    const ToolchainOptions *toolchain;
    const Checks *checks;  /* as the machine that has the whole recipe sees them; or NULL */
    char *const *siblings; /* the paths of the wheels that the recipe needs; or NULL */
} VerifyInputs;

/* A wheel that fails gets a verdict too; NULL means that the run could not be made. */
Verdict *verify_wheel(const char *wheel, const VerifyInputs *inputs, const Job *job,
                      GError **error);
/* Whether this machine has a GPU for the wheel on which the current checks have not run under
 * that Runtime. Quick on a machine without a GPU. */
bool verify_is_due(const char *wheel, const Verdicts *verdicts, const Runtime *under);
