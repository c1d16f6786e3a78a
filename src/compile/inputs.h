/* What a compile depends on outside its arguments, as lines that can be checked without a compiler:
 *
 *     F <sha256> <path>    it read this file
 *     A <path>             a file here would have been read instead, or noticed
 *     P <path>             it noticed this file, and did not read it
 *
 * Paths are stable names (roots.h). */
#pragma once

#include "base/json.h"
#include "store/prints.h"

typedef struct {
    const json_t *roots;
    const Prints *prints;
} Files;

/* Where a compiler looks for headers, in order. */
typedef struct {
    GPtrArray *quoted; /* for "name" alone */
    GPtrArray *angled;
    GPtrArray *absent; /* named, but not there */
} SearchPath;

/* Takes what `cc -Wp,-v` prints off the front of the compiler's output. NULL if it is not there. */
SearchPath *search_path_take(char *output);
void search_path_free(SearchPath *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchPath, search_path_free)

/* The prerequisites of a depfile's first rule. */
GPtrArray *depfile_parse(const char *text);
/* A depfile with the real paths of the F lines. `phony` adds an empty rule for each. */
char *depfile_format(const Files *files, const char *inputs, const char *target, bool phony);

/* Adds an F line. False when the file cannot be read. */
bool inputs_add_file(GString *inputs, const Files *files, const char *path);
/* Adds the lines for the files that a compile read. False when its result depends on more than
 * lines can tell, as with __TIMESTAMP__ or .incbin. */
bool inputs_collect(GString *inputs, const Files *files, const SearchPath *search,
                    const GPtrArray *read);
/* The path in a line, or NULL. */
const char *inputs_path_of(const char *line);
/* NULL while every line holds; otherwise what changed, in words. */
char *inputs_check(const Files *files, const char *inputs);
