#include "wheel/listing.h"

char *listing_hash(const Digest *sha256)
{
    guint8 bytes[32];

    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (guint8)(g_ascii_xdigit_value(sha256->hex[2 * i]) << 4 |
                            g_ascii_xdigit_value(sha256->hex[2 * i + 1]));
    }
    g_autofree char *text = g_base64_encode(bytes, sizeof bytes);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    return g_strdup_printf("sha256=%.*s", (int)strcspn(text, "="), text);
}

void listing_add(GString *listing, const char *member, const Digest *sha256, guint64 size)
{
    g_autoptr(GString) field = g_string_new(member);
    const char *quote = strpbrk(member, ",\"\r\n") ? "\"" : "";

    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(listing, "%s%s%s,", quote, field->str, quote);
    if (sha256) {
        g_autofree char *hash = listing_hash(sha256);
        g_string_append_printf(listing, "%s,%" G_GUINT64_FORMAT "\n", hash, size);
    } else {
        g_string_append(listing, ",\n");
    }
}

static char *read_field(const char **cursor)
{
    GString *field = g_string_new(NULL);
    bool quoted = **cursor == '"';
    const char *c = *cursor + quoted;

    for (; *c && (quoted || !strchr(",\r\n", *c)); c++) {
        if (quoted && *c == '"' && c[1] != '"') {
            quoted = false;
        } else {
            g_string_append_c(field, *c);
            c += quoted && *c == '"';
        }
    }
    *cursor = c;
    return g_string_free(field, FALSE);
}

GPtrArray *listing_parse(const char *text)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);

    for (text += strspn(text, "\r\n"); *text; text += strspn(text, "\r\n")) {
        g_autoptr(GStrvBuilder) row = g_strv_builder_new();
        bool more = true;
        while (more) {
            g_autofree char *field = read_field(&text);
            g_strv_builder_add(row, field);
            more = *text == ',';
            text += more;
        }
        g_ptr_array_add(rows, g_strv_builder_end(row));
    }
    return rows;
}
