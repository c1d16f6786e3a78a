/* The processes that descend from this one, and their resident memory. */
#pragma once

#include "base/error.h"

typedef struct OsTree OsTree;

OsTree *os_tree_new(void);
void os_tree_free(OsTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OsTree, os_tree_free)

/* Looks again. Returns the summed resident memory of this process and all its descendants. */
gint64 os_tree_sample(OsTree *tree);
/* The same sum for one that os_process_start began, here or in a shim, as of the last sample. */
gint64 os_tree_memory(const OsTree *tree, int process);
