#include "compile/inputs.h"

#include "base/files.h"
#include "compile/roots.h"

enum {
    DIGEST_AT = 2,
    FILE_PATH_AT = 67,
};

typedef struct {
    const Files *files;
    const SearchPath *search;
    GHashTable *read;
    GHashTable *exists;  /* path -> 1 or 2, for no or yes */
    GHashTable *written; /* lines, and names already followed */
    GString *inputs;
} Collector;

typedef enum {
    MENTION_INCLUDE,
    MENTION_INCLUDE_NEXT,
    MENTION_TEST, /* __has_include, or a macro that holds a header's name */
} Mention;

SearchPath *search_path_take(char *output)
{
    static const char last[] = "End of search list.\n";
    static const char ignoring[] = "ignoring nonexistent directory \"";
    char *end = strstr(output, last);

    if (!end) {
        return NULL;
    }
    *end = '\0';
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    SearchPath search = {g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free)};
    GPtrArray *list = NULL;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, ignoring)) {
            const char *name = *line + strlen(ignoring);
            g_ptr_array_add(search.absent, g_strndup(name, strlen(name) - 1));
        } else if (g_str_has_prefix(*line, "#include ")) {
            list = strchr(*line, '<') ? search.angled : search.quoted;
        } else if (list && **line == ' ') {
            g_ptr_array_add(list, g_strdup(*line + 1));
        } else if (strstr(*line, "warning") || strstr(*line, "error")) {
            g_string_append_printf(kept, "%s\n", *line);
        }
    }
    g_string_append(kept, end + strlen(last));
    memcpy(output, kept->str, kept->len + 1);
    return g_memdup2(&search, sizeof search);
}

void search_path_free(SearchPath *search)
{
    g_ptr_array_unref(search->quoted);
    g_ptr_array_unref(search->angled);
    g_ptr_array_unref(search->absent);
    g_free(search);
}

GPtrArray *depfile_parse(const char *text)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(NULL);
    const char *at = strstr(text, ": ");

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

/* Copies the next line into `line`. False at the end. */
static bool next_line(const char **text, GString *line)
{
    size_t length = strcspn(*text, "\n");

    g_string_append_len(g_string_truncate(line, 0), *text, (gssize)length);
    *text += length + ((*text)[length] == '\n');
    return length > 0;
}

char *depfile_format(const Files *files, const char *inputs, const char *target, bool phony)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) rules = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);

    append_escaped(text, target);
    g_string_append_c(text, ':');
    while (next_line(&inputs, line) && line->str[0] == 'F' && line->len > FILE_PATH_AT) {
        g_autofree char *path = roots_resolve(files->roots, line->str + FILE_PATH_AT);
        append_escaped(g_string_append(text, " \\\n "), path);
        if (phony) {
            append_escaped(rules, path);
            g_string_append(rules, ":\n");
        }
    }
    g_string_append_printf(text, "\n%s", rules->str);
    return g_string_free(text, FALSE);
}

bool inputs_add_file(GString *inputs, const Files *files, const char *path)
{
    g_autofree char *real = roots_resolve(files->roots, path);
    Digest digest;

    if (!real || strchr(path, '\n') || !prints_digest(files->prints, real, &digest)) {
        return false;
    }
    g_string_append_printf(inputs, "F %s %s\n", digest.hex, path);
    return true;
}

static bool path_exists(const Files *files, const char *path)
{
    g_autofree char *real = roots_resolve(files->roots, path);

    return real && g_file_test(real, G_FILE_TEST_EXISTS);
}

static bool exists(Collector *collector, const char *path)
{
    int known = GPOINTER_TO_INT(g_hash_table_lookup(collector->exists, path));

    if (!known) {
        known = 1 + path_exists(collector->files, path);
        g_hash_table_insert(collector->exists, g_strdup(path), GINT_TO_POINTER(known));
    }
    return known == 2;
}

static void write_line(Collector *collector, char kind, const char *path)
{
    char *line = g_strdup_printf("%c %s\n", kind, path);

    if (g_hash_table_add(collector->written, line)) {
        g_string_append(collector->inputs, line);
    }
}

/* Cuts the path at its first missing part, since one absent folder answers for thousands of
 * headers. Returns whether all of it exists. */
static bool cut_at_absent(Collector *collector, char *path, size_t from)
{
    for (char *slash = strchr(path + from, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!exists(collector, path)) {
            return false;
        }
        *slash = '/';
    }
    return exists(collector, path);
}

/* Looks for a name as the compiler does. `beside` is the folder of a file that says "name". */
static void follow(Collector *collector, const char *name, const char *beside, Mention mention)
{
    if (g_path_is_absolute(name) && mention != MENTION_TEST) {
        return;
    }
    if (!g_hash_table_add(collector->written,
                          g_strdup_printf("%d%s\n%s", mention, beside ? beside : "", name))) {
        return;
    }
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GPtrArray) absent = g_ptr_array_new_with_free_func(g_free);
    bool matters = mention == MENTION_TEST;

    if (beside) {
        g_ptr_array_add(folders, (char *)beside);
        g_ptr_array_extend(folders, collector->search->quoted, NULL, NULL);
    }
    g_ptr_array_extend(folders, collector->search->angled, NULL, NULL);
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = g_path_is_absolute(name) ? "" : folders->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!cut_at_absent(collector, path, MIN(strlen(folder) + 1, strlen(path)))) {
            g_ptr_array_add(absent, g_steal_pointer(&path));
        } else if (mention == MENTION_TEST) {
            write_line(collector, 'P', path);
        } else if (g_hash_table_contains(collector->read, path)) {
            matters = true;
            if (mention == MENTION_INCLUDE) {
                break;
            }
        }
    }
    /* An #include that led to no file which was read stands in a branch not taken. */
    for (guint i = 0; matters && i < absent->len; i++) {
        write_line(collector, 'A', absent->pdata[i]);
    }
}

static void follow_text(Collector *collector, const char *text, const char *folder, Mention mention)
{
    text += strspn(text, " \t");
    if (*text != '<' && *text != '"') {
        return;
    }
    size_t length = strcspn(text + 1, mention == MENTION_TEST ? ">\"\n %\\" : ">\"\n");
    if (length > 0 && text[length + 1] == (*text == '<' ? '>' : '"')) {
        g_autofree char *name = g_strndup(text + 1, length);
        follow(collector, name, *text == '"' ? folder : NULL, mention);
    }
}

static const char *skip_word(const char *text)
{
    while (g_ascii_isalnum(*text) || *text == '_') {
        text++;
    }
    return text + strspn(text, " \t");
}

static void follow_directive(Collector *collector, const char *word, const char *folder)
{
    const char *rest = skip_word(word);

    if (g_str_has_prefix(word, "include")) {
        follow_text(collector, rest, folder,
                    word[strlen("include")] == '_' ? MENTION_INCLUDE_NEXT : MENTION_INCLUDE);
    } else if (g_str_has_prefix(word, "define")) {
        const char *body = skip_word(rest);
        const char *dot = body + strcspn(body, ".\n");
        if (*body == '<' || g_str_has_prefix(dot, ".h") || g_str_has_prefix(dot, ".cuh")) {
            follow_text(collector, body, folder, MENTION_TEST);
        }
    }
}

static bool follow_file(Collector *collector, const char *path)
{
    static const char *const tests[] = {"has_include", "HAS_INCLUDE"};
    g_autofree char *real = roots_resolve(collector->files->roots, path);
    g_autofree char *text = file_read(real, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    if (!text || strstr(text, "__TIMESTAMP__") || strstr(text, ".incbin")) {
        return false;
    }
    for (const char *at = strchr(text, '#'); at; at = strchr(at + 1, '#')) {
        follow_directive(collector, at + 1 + strspn(at + 1, " \t"), folder);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        for (const char *at = strstr(text, tests[i]); at; at = strstr(at + 1, tests[i])) {
            const char *rest = skip_word(at);
            follow_text(collector, rest + (*rest == '('), folder, MENTION_TEST);
        }
    }
    /* The name may have come from -include, or have been put together by macros. */
    for (guint i = 0; i < collector->search->angled->len; i++) {
        const char *name = path_below(path, collector->search->angled->pdata[i]);
        if (name && *name) {
            follow(collector, name, NULL, MENTION_INCLUDE);
        }
    }
    return true;
}

bool inputs_collect(GString *inputs, const Files *files, const SearchPath *search,
                    const GPtrArray *read)
{
    g_autoptr(GHashTable) read_set = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Collector collector = {files, search, read_set, known, written, inputs};
    bool whole = true;

    for (guint i = 0; i < read->len; i++) {
        g_hash_table_add(read_set, read->pdata[i]);
        whole = inputs_add_file(inputs, files, read->pdata[i]) && whole;
    }
    for (guint i = 0; i < search->absent->len; i++) {
        write_line(&collector, 'A', search->absent->pdata[i]);
    }
    for (guint i = 0; whole && i < read->len; i++) {
        whole = follow_file(&collector, read->pdata[i]);
    }
    return whole;
}

const char *inputs_path_of(const char *line)
{
    size_t start = *line == 'F' ? FILE_PATH_AT : DIGEST_AT;

    return strlen(line) > start ? line + start : NULL;
}

static char *check_file(const Files *files, const char *line)
{
    const char *path = line + FILE_PATH_AT;
    g_autofree char *real = roots_resolve(files->roots, path);
    Digest digest;

    if (!real || !prints_digest(files->prints, real, &digest)) {
        return g_strdup_printf("%s is gone", path);
    }
    return g_str_has_prefix(line + DIGEST_AT, digest.hex) ? NULL
                                                          : g_strdup_printf("%s changed", path);
}

char *inputs_check(const Files *files, const char *inputs)
{
    g_autoptr(GString) line = g_string_new(NULL);
    char *change = NULL;

    while (!change && next_line(&inputs, line)) {
        char kind = line->str[0];
        if (!inputs_path_of(line->str)) {
            change = g_strdup("its record is damaged");
        } else if (kind == 'F') {
            change = check_file(files, line->str);
        } else if (path_exists(files, line->str + 2) != (kind == 'P')) {
            change = g_strdup_printf("%s is %s", line->str + 2, kind == 'P' ? "gone" : "new");
        }
    }
    return change;
}
