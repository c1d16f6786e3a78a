#include "build/workspace.h"

#include "base/files.h"
#include "os/fs.h"

struct Workspace {
    char *path;
    OsLock *lock;
};

/* A folder gets its lock file only once that is locked, so one without it is still being made. */
static void sweep(const char *parent, const char *prefix)
{
    g_auto(GStrv) names = folder_list(parent);

    for (char **name = names; *name; name++) {
        g_autofree char *folder = g_build_filename(parent, *name, NULL);
        g_autofree char *path = g_build_filename(folder, "~owner", NULL);
        g_autoptr(OsLock) lock = NULL;
        if (g_str_has_prefix(*name, prefix) && file_size(path) >= 0 &&
            os_lock_try(path, OS_LOCK_EXCLUSIVE, &lock, NULL) && lock) {
            path_remove(folder);
        }
    }
}

Workspace *workspace_new(const char *parent, const char *prefix, const Job *job, GError **error)
{
    g_autoptr(Scratch) folder = folder_make_unique(parent, prefix, error);

    if (!folder) {
        return NULL;
    }
    g_autofree char *fresh = g_build_filename(folder, "new", NULL);
    /* This name sorts last, so a removal that is cut short leaves it for the next sweep. */
    g_autofree char *owner = g_build_filename(folder, "~owner", NULL);
    g_autoptr(OsLock) lock = job_lock(job, fresh, error);
    if (!lock || !file_rename(fresh, owner, error)) {
        return NULL;
    }
    sweep(parent, prefix);
    Workspace workspace = {os_real_path(folder), g_steal_pointer(&lock)};
    g_free(g_steal_pointer(&folder));
    return g_memdup2(&workspace, sizeof workspace);
}

char *workspace_path(const Workspace *workspace)
{
    return g_strdup(workspace->path);
}

void workspace_free(Workspace *workspace)
{
    scratch_free(workspace->path);
    os_lock_free(workspace->lock);
    g_free(workspace);
}
