#include "shim/depfile.h"

#include "base/words.h"

GPtrArray *depfile_parse(const char *text)
{
    GPtrArray *paths = words_new();
    g_autoptr(GString) path = g_string_new(NULL);
    const char *at = text;

    /* The first colon that ends a word ends the target. */
    while ((at = strchr(at, ':')) && !strchr(" \n", at[1])) {
        at++;
    }
    for (; at; at++) {
        bool continued = at[1] == '\\' && at[2] == '\n';
        if ((at[1] == '\\' && (at[2] == ' ' || at[2] == '#')) || (at[1] == '$' && at[2] == '$')) {
            g_string_append_c(path, (++at)[1]);
        } else if (at[1] && at[1] != ' ' && at[1] != '\n' && !continued) {
            g_string_append_c(path, at[1]);
        } else {
            if (path->len > 0) {
                g_ptr_array_add(paths, g_strdup(path->str));
            }
            g_string_truncate(path, 0);
            if (!at[1] || at[1] == '\n') {
                break;
            }
            at += continued;
        }
    }
    return paths;
}

static void append_escaped(GString *text, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #$", *path)) {
            g_string_append_c(text, *path == '$' ? '$' : '\\');
        }
        g_string_append_c(text, *path);
    }
}

char *depfile_format(const char *target, const GPtrArray *paths, bool phony)
{
    GString *text = g_string_new(NULL);

    append_escaped(text, target);
    g_string_append_c(text, ':');
    for (guint i = 0; i < paths->len; i++) {
        append_escaped(g_string_append(text, " \\\n "), paths->pdata[i]);
    }
    g_string_append_c(text, '\n');
    for (guint i = 0; phony && i < paths->len; i++) {
        append_escaped(text, paths->pdata[i]);
        g_string_append(text, ":\n");
    }
    return g_string_free(text, FALSE);
}
