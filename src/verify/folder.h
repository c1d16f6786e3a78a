/* Finds the wheels in an output folder that belong to a plan's cells. */
#pragma once

#include "plan/plan.h"

typedef struct {
    const Cell *cell;
    char *wheel; /* NULL when the cell has none */
} CellWheel;

/* A CellWheel for each wheel of each cell, in the plan's order. It goes by the wheels' own build
 * records, so the folder may hold other recipes' wheels and needs no report.json. */
GArray *folder_match_wheels(const char *folder, const Recipe *recipe, const Plan *plan,
                            GError **error);
