/* The environment that upstream's build sees. No secret passes. */
#pragma once

#include "compile/site.h"

/* The variables that come from the user and the recipe, as NAME=value, sorted. */
GStrv site_variables(const Recipe *recipe, const Cell *cell, const char *commit);
/* PATH without the shims. */
char *variables_search_path(const Site *site);
/* site_variables, with what the platform and the host compiler need. For asking the backend. */
GStrv variables_for_backend(const Site *site);
/* Those, leading to the overlay. `jobs` is how many calls the build tool may have open. */
GStrv variables_for_build(const Site *site, int jobs);
