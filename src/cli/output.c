#include "cli/output.h"

static void append_character(GString *safe, gunichar character)
{
    if (character == '\t' || character == '\n' || g_unichar_isprint(character)) {
        g_string_append_unichar(safe, character);
    } else {
        g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
}

/* The runner skips the blanks that start a line, and may overlook what has no width. */
char *output_defuse(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_sized_new(strlen(valid));
    bool line_is_blank = true;
    int hashes = 0;

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = *at == '\r' ? '\n' : g_utf8_get_char(at);
        if (at[0] == '\r' && at[1] == '\n') {
            continue;
        }
        if ((character == ':' && line_is_blank && (at[1] == ':' || (guchar)at[1] >= 0x80)) ||
            (character == '[' && hashes >= 2)) {
            g_string_append_c(safe, '\\');
        }
        append_character(safe, character);
        if (!g_unichar_iszerowidth(character)) {
            line_is_blank = character == '\n' || (line_is_blank && g_unichar_isspace(character));
            hashes = character == '#' ? MIN(hashes + 1, 2) : 0;
        }
    }
    return g_string_free(safe, FALSE);
}

static void put(FILE *stream, const char *text)
{
    fputs(text, stream);
    fflush(stream);
}

void output_text(FILE *stream, const char *text)
{
    g_autofree char *safe = output_defuse(text);

    put(stream, safe);
}

void output_line(FILE *stream, const char *format, ...)
{
    g_autoptr(GString) line = g_string_new("");
    va_list values;

    va_start(values, format);
    g_string_vprintf(line, format, values);
    va_end(values);
    output_text(stream, g_string_append_c(line, '\n')->str);
}

void output_json_text(const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, "##[", -1);
    g_autofree char *safe = g_strjoinv("##\\u005B", pieces);

    put(stdout, safe);
}

void output_json(const json_t *value)
{
    g_autofree char *text =
        json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9) | JSON_ENSURE_ASCII);

    output_json_text(text);
    put(stdout, "\n");
}

static void say(G_GNUC_UNUSED const Job *job, const char *line)
{
    output_line(stderr, "%s", line);
}

Job output_job(void)
{
    return (Job){.say = say};
}

bool output_finish(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, STATUS_FAILED,
                "cannot write to standard output: its pipe is closed, or its disk is full");
}
