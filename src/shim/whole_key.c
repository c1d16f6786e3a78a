#include "shim/whole_key.h"

#include "base/text.h"
#include "io/files.h"
#include "os/fs.h"
#include "shim/build_folder.h"
#include "shim/unwatched.h"
#include "store/store.h"

/* With these, an object needs a file beside it, or has one: a PDB, a precompiled header, a listing,
 * a module or the like. */
#define FURTHER_FILES                                                                              \
    "(?:^|[\\s,=\"])([-/](?:Z[iI]|FA[csu]*|doc)(?=$|[\\s,\"])"                                     \
    "|[-/](?:Y[cu]|F[aRr]|ifcOutput|interface|sourceDependencies|scanDependencies|analyze)"        \
    "|--?(?:keep(?!-device)|save-temps|time\\b|odir|output-directory|gsplit-dwarf|coverage"        \
    "|ftest-coverage|fstack-usage|fdump-|fmodule|Wp,-M))"
#define HEADER "(?i)\\.(h|hh|hpp|hxx|cuh|inc|inl|ipp|tcc|def)$"

/* The source is laid out just before the build begins, and Windows' clock moves in steps of 16 ms.
 */
enum {
    TICK_NANOSECONDS = 20000000
};

/* The same text for every attempt at the cell, wherever its folders lie. */
static void add_stable(Hasher *hasher, const ShimConfig *config, const char *given)
{
    const Roots *roots = config->files.roots;
    g_autoptr(GString) text = g_string_new(given);

    for (guint i = 0; i < roots->len; i++) {
        const Root *root = &g_array_index(roots, Root, i);
        g_autofree char *name = g_strconcat("<", root->name, ">", NULL);
        g_autofree char *native = path_native(root->folder);
        g_autofree char *forward = path_forward(g_strdup(root->folder));
        g_string_replace(text, root->folder, name, 0);
        g_string_replace(text, forward, name, 0);
        g_string_replace(text, native, name, 0);
    }
    hasher_add_text(hasher, text->str);
}

/* A generated file may name the cell's folder. One in UTF-16 counts by its bytes. */
static void add_file(Hasher *hasher, const ShimConfig *config, const char *path)
{
    g_autofree char *text = NULL;
    gsize size = 0;

    add_stable(hasher, config, path);
    if (g_file_get_contents(path, &text, &size, NULL) && strlen(text) == size) {
        add_stable(hasher, config, text);
    } else {
        hasher_add_text(hasher, digest_of_bytes(text, size).hex);
    }
}

static void add_headers_below(Hasher *hasher, const ShimConfig *config, const GRegex *header,
                              const char *folder)
{
    g_auto(GStrv) names = folder_list(folder);

    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(folder, "/", *name, NULL);
        OsFileStamp stamp;
        if (g_regex_match(header, *name, 0, NULL) && os_file_stamp(path, &stamp)) {
            if (stamp.changed > config->began + TICK_NANOSECONDS) {
                add_file(hasher, config, path);
            }
        } else if (**name != '.' && path_is_folder(path) && !os_is_link(path)) {
            add_headers_below(hasher, config, header, path);
        }
    }
}

static void add_own_folder(const ShimConfig *config, const char *stable, GPtrArray *folders)
{
    g_autofree char *path =
        build_folder_holds(stable) ? roots_resolve(config->files.roots, stable) : NULL;

    if (path) {
        g_ptr_array_add(folders, path_absolute(path, NULL));
    }
}

/* What the build writes need not follow from the cell's key: in a shard, or short of memory, a
 * trial that decides a line of config.h may fail. */
static void add_written_headers(Hasher *hasher, const ShimConfig *config, const Call *call)
{
    g_autoptr(GRegex) header = g_regex_new(HEADER, G_REGEX_RAW, 0, NULL);
    g_autofree char *beside = g_path_get_dirname(call->inputs->pdata[0]);
    g_autoptr(GPtrArray) folders = words_new();
    const char *walked = NULL;

    add_own_folder(config, beside, folders);
    for (guint i = 1; i < call->arguments->len; i++) {
        const char *option = call->arguments->pdata[i - 1];
        const char *value = call->arguments->pdata[i];
        g_autofree char *parent = g_path_get_dirname(value);
        if (g_strv_contains(ARGV("-I", "-isystem", "-iquote", "-external:I"), option)) {
            add_own_folder(config, value, folders);
        } else if (g_strv_contains(ARGV("-FI", "-include"), option)) {
            add_own_folder(config, parent, folders);
        }
    }
    g_ptr_array_sort(folders, text_compare_indirect);
    for (guint i = 0; i < folders->len; i++) {
        if (!walked || !path_below(folders->pdata[i], walked)) {
            walked = folders->pdata[i];
            add_headers_below(hasher, config, header, walked);
        }
    }
}

/* Its arguments, and what the compilers take as such from files and variables. */
static GPtrArray *all_options(const ShimConfig *config, const Call *call)
{
    GPtrArray *options = words_new();
    g_auto(InputReader) reader = {.rest = call->options_read->str};

    words_extend(options, call->untargeted);
    words_extend(options, call->targets);
    while (inputs_next(&reader)) {
        g_autofree char *path = roots_resolve(config->files.roots, reader.input.name);
        g_ptr_array_add(options, (path ? file_read(path, NULL) : NULL) ?: g_strdup(""));
    }
    for (const char *const *name =
             ARGV("CL", "_CL_", "INCLUDE", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS");
         *name; name++) {
        words_add(options, g_getenv(*name) ?: "");
    }
    return options;
}

static char *find_obstacle(const ShimConfig *config, const Call *call, const GPtrArray *options)
{
    if (call->kind != CALL_COMPILE || call->reads_input || path_is_folder(call->output)) {
        return g_strdup("a call that does not turn one source file into one named object");
    }
    if (call->probe) {
        return g_strdup("a build that only tries out its compiler");
    }
    if (call->unseen || call->foreign_host) {
        return g_strdup(call->foreign_host ? "-ccbin" : call->obstacle);
    }
    if (unwatched_reaches_outside(config, call)) {
        return g_strdup("files outside the source");
    }
    g_autofree char *lines = words_join(options, "\n");
    return text_match(FURTHER_FILES, lines);
}

char *whole_key_of(const ShimConfig *config, const Call *call, Digest *key)
{
    g_autoptr(GPtrArray) options = all_options(config, call);
    char *obstacle = find_obstacle(config, call, options);

    if (obstacle) {
        return obstacle;
    }
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *folder = shim_config_stable(config, ".");
    g_autofree char *source = roots_resolve(config->files.roots, call->inputs->pdata[0]);
    hasher_add_text(hasher, "whole call " STORE_KEYS);
    hasher_add_text(hasher, config->cell_key.hex);
    hasher_add_text(hasher, call->nvcc ? "nvcc" : call->host == config->cc ? "cc" : "c++");
    hasher_add_text(hasher, folder);
    for (guint i = 0; i < options->len; i++) {
        add_stable(hasher, config, options->pdata[i]);
    }
    add_file(hasher, config, source);
    add_written_headers(hasher, config, call);
    *key = hasher_finish(hasher);
    return NULL;
}
