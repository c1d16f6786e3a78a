/* Finds the working combination that is nearest to one that cannot exist. */
#pragma once

#include "plan/cell.h"

typedef struct Nearest Nearest;

Nearest *nearest_new(const Compat *compat);
void nearest_free(Nearest *nearest);

/* The fewest and smallest changes that keep the cell's OS and targets, such as
 * "torch 2.11, CUDA 12.6". NULL when no combination has these targets. */
char *nearest_describe(Nearest *nearest, const Cell *cell);
