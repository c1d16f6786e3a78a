/* Looks into existing environments. environment_inspect is declared in toolchain.h. */
#pragma once

#include "toolchain/toolchain.h"

/* As environment_inspect, but leaves torch's bytecode there, which each build would compile again.
 */
Environment *environment_inspect_own(const char *python, const char *cache, const Job *job,
                                     GError **error);
/* The requirements that the environment does not meet, as text for a person. */
GStrv environment_missing(const Environment *environment, char *const *requirements,
                          const char *cache, const Job *job, GError **error);
