#include "shim/room.h"

#include "compile/roots.h"
#include "os/fs.h"

Scratch *room_make(const Setup *setup, GError **error)
{
    g_autoptr(Scratch) room = folder_make_unique(setup->scratch, "", error);

    return room && roots_link(setup->files.roots, room, error) ? g_steal_pointer(&room) : NULL;
}

GPtrArray *room_variables(const Setup *setup)
{
    static const char *const folders[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    static const char *const plain[] = {"SOURCE_DATE_EPOCH", "CUDAFE_FLAGS", "PTXAS_FLAGS"};
    GPtrArray *variables = words_new();

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        const char *value = g_getenv(folders[i]);
        g_auto(GStrv) paths = g_strsplit(value ? value : "", G_SEARCHPATH_SEPARATOR_S, -1);
        g_autoptr(GPtrArray) stable = words_new();
        for (char **path = paths; *path; path++) {
            g_ptr_array_add(stable, setup_stable(setup, *path));
        }
        g_autofree char *joined = words_join(stable, G_SEARCHPATH_SEPARATOR_S);
        if (*joined) {
            g_ptr_array_add(variables, g_strdup_printf("%s=%s", folders[i], joined));
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (g_getenv(plain[i])) {
            g_ptr_array_add(variables, g_strdup_printf("%s=%s", plain[i], g_getenv(plain[i])));
        }
    }
    return variables;
}

GStrv room_environment(const Setup *setup, const char *room)
{
    g_autoptr(GPtrArray) variables = room_variables(setup);
    GStrv environment = g_strdupv(words_vector(variables));

    environment = g_environ_setenv(environment, "PATH", setup->path, TRUE);
    environment = g_environ_setenv(environment, "TMPDIR", room, TRUE);
    environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
    /* gcc and cicc write this name of the current folder into debug and line information. */
    environment = g_environ_setenv(environment, "PWD", os_current_folder_alias(), TRUE);
    /* A compiler from a cluster's module system finds its own libraries by this. */
    if (g_getenv("LD_LIBRARY_PATH")) {
        environment =
            g_environ_setenv(environment, "LD_LIBRARY_PATH", g_getenv("LD_LIBRARY_PATH"), TRUE);
    }
    return environment;
}
