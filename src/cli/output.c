#include "cli/output.h"

static void append_character(GString *safe, gunichar character)
{
    if (character == '\t' || character == '\n' || g_unichar_isprint(character)) {
        g_string_append_unichar(safe, character);
    } else {
        g_string_append_printf(safe, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
}

char *output_defuse(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_sized_new(strlen(valid));
    /* The runner skips blanks, and may compare without regard to marks. */
    bool line_is_blank = true;

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = *at == '\r' ? '\n' : g_utf8_get_char(at);
        if (at[0] == '\r' && at[1] == '\n') {
            continue;
        }
        if ((character == ':' && line_is_blank && (at[1] == ':' || (guchar)at[1] >= 0x80)) ||
            (character == '[' && at - valid >= 2 && at[-1] == '#' && at[-2] == '#')) {
            g_string_append_c(safe, '\\');
        }
        append_character(safe, character);
        line_is_blank = character == '\n' ||
                        (line_is_blank && !g_ascii_isgraph(*at) &&
                         (g_unichar_isspace(character) || g_unichar_iszerowidth(character)));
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
