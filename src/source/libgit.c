#include "source/libgit.h"

#include "base/asset.h"
#include "base/files.h"

void libgit_start(void)
{
    static gsize started;

    if (g_once_init_enter(&started)) {
        git_libgit2_init();
#if LIBGIT_AT_LEAST(1, 5)
        /* A container's checkout often has another owner. The library runs no hooks, and the
         * user has asked us to run this repository's build. */
        git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
#endif
        g_once_init_leave(&started, 1);
    }
}

bool libgit_check(int result, const char *action, const char *subject, GError **error)
{
    const git_error *last = git_error_last();

    return result >= 0 || fail(error, STATUS_FAILED, "cannot %s %s: %s", action, subject,
                               last ? last->message : "libgit2 gives no reason");
}

git_repository *libgit_open(const char *folder, GError **error)
{
    git_repository *repository = NULL;

    libgit_check(git_repository_open(&repository, folder), "read", folder, error);
    return repository;
}

git_repository *libgit_open_bare(const char *path, GError **error)
{
    git_repository *repository = NULL;

    if (git_repository_open_bare(&repository, path) != 0) {
        path_remove(path);
        libgit_check(git_repository_init(&repository, path, true), "create", path, error);
    }
    return repository;
}

bool libgit_allow_for_windows(git_repository *repository, const char *folder, GError **error)
{
    const char *settings = asset_text("source/windows.gitconfig");
    g_autofree char *path = g_build_filename(folder, "windows.gitconfig", NULL);
    g_autofree char *found = file_read(path, NULL);
    g_autoptr(git_config) config = NULL;

    return (g_strcmp0(found, settings) == 0 || file_write(path, settings, -1, error)) &&
           libgit_check(git_repository_config(&config, repository), "read", "git's settings",
                        error) &&
           libgit_check(git_config_add_file_ondisk(config, path, GIT_CONFIG_LEVEL_APP, NULL, true),
                        "read", path, error);
}

bool libgit_has_commit(git_repository *repository, const git_oid *id)
{
    g_autoptr(git_commit) commit = NULL;

    return git_commit_lookup(&commit, repository, id) == 0;
}

git_commit *libgit_resolve(git_repository *repository, const char *name)
{
    g_autoptr(git_object) object = NULL;
    git_object *commit = NULL;

    if (git_revparse_single(&object, repository, name) == 0) {
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT);
    }
    return (git_commit *)commit;
}
