#include "wheel/metadata.h"

static bool ends_headers(const char *line)
{
    line += *line == '\r';
    return *line == '\0' || *line == '\n';
}

/* Past the header that starts here, with its continuation lines. */
static const char *header_end(const char *header)
{
    do {
        header += strcspn(header, "\n");
        header += *header == '\n';
    } while (*header == ' ' || *header == '\t');
    return header;
}

static bool header_is(const char *header, const char *field)
{
    size_t length = strlen(field);

    return g_ascii_strncasecmp(header, field, length) == 0 && header[length] == ':';
}

gint64 metadata_headers_size(const char *text)
{
    const char *end = text;

    while (!ends_headers(end)) {
        end = header_end(end);
    }
    return end - text;
}

GStrv metadata_fields(const char *text, const char *field)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();

    for (const char *header = text; !ends_headers(header); header = header_end(header)) {
        if (header_is(header, field)) {
            const char *start = header + strlen(field) + 1;
            g_autofree char *value = g_strndup(start, header_end(header) - start);
            g_strv_builder_add(values, g_strstrip(g_strdelimit(value, "\r\n", ' ')));
        }
    }
    return g_strv_builder_end(values);
}

char *metadata_field(const char *text, const char *field)
{
    g_auto(GStrv) values = metadata_fields(text, field);

    return g_strdup(values[0]);
}

static void append_headers(GString *out, const char *field, const char *const *values)
{
    const char *newline = g_str_has_suffix(out->str, "\r\n") ? "\r\n" : "\n";

    if (out->len > 0 && !g_str_has_suffix(out->str, "\n")) {
        g_string_append(out, newline);
    }
    for (; *values; values++) {
        g_string_append_printf(out, "%s: %s%s", field, *values, newline);
    }
}

char *metadata_replace(const char *text, const char *field, const char *const *values)
{
    GString *out = g_string_new(NULL);
    bool written = false;

    for (; !ends_headers(text); text = header_end(text)) {
        if (!header_is(text, field)) {
            g_string_append_len(out, text, header_end(text) - text);
        } else if (!written) {
            append_headers(out, field, values);
            written = true;
        }
    }
    if (!written) {
        append_headers(out, field, values);
    }
    g_string_append(out, text);
    return g_string_free(out, FALSE);
}
