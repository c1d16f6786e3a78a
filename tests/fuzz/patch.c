/* Parses a diff and applies it. The input is the diff, then a form feed and the file's content. */
#include "source/diff.h"

#include <stdint.h>

static void apply(const FileDiff *diff, const GString *content)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) result = diff_apply(diff, "file", content, &(gint64){0}, &error);

    g_assert_true(!result != !error);
    g_assert_true(diff->old_name || diff->new_name);
    g_assert_true(!diff->from_git || (diff->old_name && diff->new_name));
    g_assert_true(diff->hunks->len > 0 || g_string_equal(result, content));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    const uint8_t *rest = feed ? feed + 1 : data + size;
    g_autoptr(GString) text = g_string_new_len((const char *)data, (feed ? feed : rest) - data);
    g_autoptr(GString) content = g_string_new_len((const char *)rest, data + size - rest);
    g_autoptr(GError) error = NULL;

    diff_normalise(text);
    g_autoptr(GPtrArray) diffs = diff_parse(text, &error);
    g_assert_true(!diffs != !error);
    g_assert_true(diffs || g_ascii_isdigit(*error->message));
    for (guint i = 0; diffs && i < diffs->len; i++) {
        apply(diffs->pdata[i], content);
    }
    return 0;
}
