/* Looks into existing environments. environment_inspect is declared in toolchain.h. */
#pragma once

#include "toolchain/toolchain.h"

/* The requirements that the environment does not meet, as text for a person. */
GStrv environment_missing(const Environment *environment, char *const *requirements,
                          const char *cache, const Job *job, GError **error);
