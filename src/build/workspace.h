/* Folders that belong to one run, and that a later run clears away if this one is killed. */
#pragma once

#include "base/job.h"

typedef struct Workspace Workspace;

/* Makes <parent>/<prefix>XXXXXX, and removes others like it whose runs are gone. */
Workspace *workspace_new(const char *parent, const char *prefix, const Job *job, GError **error);
char *workspace_path(const Workspace *workspace);
/* Removes the folder. */
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)
