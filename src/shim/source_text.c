#include "shim/source_text.h"

#include "base/text.h"
#include "io/files.h"

#define LARGEST_SOURCE (32 * MIB)

static bool is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* Each of these returns what follows the piece that begins at `at`. */
static char *skip_quoted(char *at)
{
    char quote = *at++;

    while (*at && *at != quote && *at != '\n') {
        at += 1 + (*at == '\\' && at[1]);
    }
    return at + (*at == quote);
}

static char *skip_raw_string(char *at)
{
    g_autofree char *end = g_strdup_printf(")%.*s\"", (int)strcspn(at + 1, "(\n"), at + 1);
    char *found = strstr(at, end);

    return found ? found + strlen(end) : at + 1;
}

/* A number may hold "'". */
static char *skip_word(char *at)
{
    char *start = at;

    while (is_in_word(*at) || (g_ascii_isdigit(*start) && *at == '\'' && is_in_word(at[1]))) {
        at++;
    }
    return *at == '"' && at[-1] == 'R' && at - start <= 3 ? skip_raw_string(at) : at;
}

static char *skip_comment(char *at)
{
    char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;

    return end ? end + 2 : at + strcspn(at, "\r\n");
}

char *source_text_blank_comments(char *text)
{
    for (char *at = text; *at;) {
        if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            char *end = skip_comment(at);
            memset(at, ' ', end - at);
            at = end;
        } else if (*at == '"' || *at == '\'') {
            at = skip_quoted(at);
        } else {
            at = is_in_word(*at) ? skip_word(at) : at + 1;
        }
    }
    return text;
}

char *source_text_read_whole(const ShimConfig *config, const char *name)
{
    g_autofree char *path = roots_resolve(config->files.roots, name);

    return (path && file_size(path) < LARGEST_SOURCE ? file_read(path, NULL) : NULL)
               ?: g_strdup("");
}

char *source_text_read(const ShimConfig *config, const char *name)
{
    return source_text_blank_comments(source_text_read_whole(config, name));
}

size_t source_text_next_word(const char **at)
{
    size_t length = 0;

    while (**at && !is_in_word(**at)) {
        ++*at;
    }
    while (is_in_word((*at)[length])) {
        length++;
    }
    return length;
}
