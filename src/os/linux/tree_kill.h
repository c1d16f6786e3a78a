/* What the guard needs of a tree. */
#pragma once

#include "os/tree.h"

/* Kills the descendants seen in the last sample. */
void tree_kill(const OsTree *tree);
