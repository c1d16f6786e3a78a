/* Where a run's cells are compiled. */
#pragma once

#include "build/run.h"

/* A workspace in --work-dir or $WHEELMATRIX_WORK, or else in this platform's usual folder. */
Workspace *place_choose(const Run *run, GError **error);
/* Makes a folder in it for one attempt at a cell. */
Scratch *place_for_attempt(Run *run, GError **error);
/* On Windows, says so if the source is too deep for the place. */
void place_check_depth(const Run *run);
/* The folder of this run whose disk is full, or NULL. */
const char *place_without_room(const Run *run);
