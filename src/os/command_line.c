#include "os/command_line.h"

/* In UTF-16 units, without the terminator. */
enum {
    LONGEST_LINE = 32766,
    LONGEST_SHELL_LINE = 8191,
};

/* Backslashes are special only before a quote, the closing one included. */
static void append_quoted(GString *line, const char *word)
{
    size_t backslashes = 0;

    g_string_append_c(line, '"');
    for (const char *byte = word;; byte++) {
        if (*byte == '"' || !*byte) {
            for (size_t i = 0; i < backslashes + (*byte == '"'); i++) {
                g_string_append_c(line, '\\');
            }
        }
        if (!*byte) {
            break;
        }
        g_string_append_c(line, *byte);
        backslashes = *byte == '\\' ? backslashes + 1 : 0;
    }
    g_string_append_c(line, '"');
}

static void append_words(GString *line, const char *const *words, const char *special)
{
    for (const char *const *word = words; *word; word++) {
        g_string_append(line, word == words ? "" : " ");
        if (!**word || strpbrk(*word, special)) {
            append_quoted(line, *word);
        } else {
            g_string_append(line, *word);
        }
    }
}

static char *finish(const GString *line, const char *program, int longest, GError **error)
{
    glong length = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(line->str, -1, NULL, &length, NULL);

    if (!wide) {
        error_set(error, STATUS_FAILED, "cannot run %s: an argument is not UTF-8", program);
        return NULL;
    }
    if (length > longest) {
        error_set(error, STATUS_FAILED,
                  "cannot run %s: its command line has %ld characters, and Windows allows %d; use "
                  "shorter paths or a response file",
                  program, length, longest);
        return NULL;
    }
    return g_strdup(line->str);
}

char *command_line_for_program(const char *const *argv, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);

    append_words(line, argv, " \t\n\v\r\"*?");
    return finish(line, argv[0], LONGEST_LINE, error);
}

/* Quotes disarm the rest of cmd.exe's syntax, but nothing escapes these dependably. */
static bool append_shell_words(GString *line, const char *const *words, GError **error)
{
    for (const char *const *word = words; *word; word++) {
        if (strpbrk(*word, "\"%^\r\n")) {
            return fail(error, STATUS_FAILED,
                        "cannot run %s: cmd.exe would interpret the quote, %%, ^ or line break in "
                        "'%s'",
                        words[0], *word);
        }
    }
    g_string_append_printf(line, "\"%s\"%s", words[0], words[1] ? " " : "");
    append_words(line, words + 1, " \t\v\f&|<>()!@;,'`*?");
    return true;
}

char *command_line_for_batch(const char *shell, const char *const *argv, const char *const *then,
                             GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "\"%s\" /d /e:on /v:off /s /c \"call ", shell);
    if (!append_shell_words(line, argv, error)) {
        return NULL;
    }
    /* Wine's && takes no notice of a batch file's exit code. */
    if (then &&
        !append_shell_words(g_string_append(line, " 1>&2 && if not errorlevel 1 "), then, error)) {
        return NULL;
    }
    return finish(g_string_append_c(line, '"'), argv[0], LONGEST_SHELL_LINE, error);
}
