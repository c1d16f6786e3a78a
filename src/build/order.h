/* The order in which a build takes its cells. */
#pragma once

#include "build/build.h"

/* Gives each work its leader, and returns the waiting ones, each after its leader, its builder and
 * its siblings. */
GPtrArray *order_cells(const Build *build);
