#include "base/json.h"

#include "base/files.h"
#include "base/inside.h"

const char *json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

gint64 json_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

json_t *json_from_strv(char *const *strv)
{
    json_t *array = json_array();

    for (; strv && *strv; strv++) {
        json_array_append_new(array, json_from_text(*strv));
    }
    return array;
}

GStrv json_to_strv(const json_t *array)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    size_t i;
    json_t *item;

    json_array_foreach (array, i, item) {
        if (json_is_string(item)) {
            g_strv_builder_add(builder, json_string_value(item));
        }
    }
    return g_strv_builder_end(builder);
}

json_t *json_read(const char *path, GError **error)
{
    g_autoptr(FILE) file = file_open(path, "rb", error);
    json_error_t problem;
    json_t *value = file ? json_loadf(file, 0, &problem) : NULL;

    if (file && !value && ferror(file)) {
        fail_errno(error, "read", path);
    } else if (file && !value) {
        g_autofree char *shown = text_one_line(problem.text);
        error_set(error, STATUS_FAILED, "%s:%d:%d: %s", path, problem.line, problem.column, shown);
    }
    return value;
}

json_t *json_read_format(const char *path, int format, GError **error)
{
    g_autoptr(json_t) value = json_read(path, error);
    gint64 found = json_int(value, "format");

    if (value && (found < 1 || found > format)) {
        error_set(error, STATUS_FAILED, "%s: %s", path,
                  found < 1 ? "not a wheelmatrix file: it has no format number"
                            : "written by a newer wheelmatrix; upgrade to read it");
        return NULL;
    }
    return g_steal_pointer(&value);
}

bool json_write(const char *path, const json_t *value, GError **error)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    return file_write(path, line, -1, error);
}
