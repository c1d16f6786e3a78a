/* Lists the files of a `path` source, and asks git what they amount to. Writes nothing there. */
#pragma once

#include "source/fetch.h"

typedef struct {
    GPtrArray *files; /* WorkFile, in the same order on every machine */
    char *commit;     /* NULL outside a repository, and before its first commit */
    gint64 commit_time;
    bool dirty;
} Worktree;

Worktree *worktree_read(const Fetch *fetch, GError **error);
void worktree_free(Worktree *worktree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worktree, worktree_free)
