#include "wheel/printable.h"

#define LENGTH_LIMIT 4000

static bool steers(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);

    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* A runner obeys "::" at the start of a line, after any blanks, and "##[" anywhere in it. */
char *printable_text(const char *text)
{
    size_t length = strnlen(text, LENGTH_LIMIT);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    GString *safe = g_string_new(NULL);
    bool begun = false;

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool command = strncmp(at, "##[", 3) == 0 || (!begun && strncmp(at, "::", 2) == 0);
        g_string_append_unichar(safe, command || steers(character) ? '?' : character);
        begun = begun || !g_unichar_isspace(character);
    }
    return g_string_free(g_string_append(safe, text[length] ? "..." : ""), FALSE);
}

json_t *printable(const char *text)
{
    g_autofree char *safe = text ? printable_text(text) : NULL;

    return json_from_text(safe);
}
