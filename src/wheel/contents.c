#include "wheel/contents.h"

char *contents_info_folder(const ZipFile *zip, GError **error)
{
    g_autofree char *found = NULL;

    for (guint i = 0; i < zipfile_count(zip); i++) {
        const char *name = zipfile_entry(zip, i).name;
        g_autofree char *top = g_strndup(name, strcspn(name, "/"));
        if (!g_str_has_suffix(top, ".dist-info") || g_strcmp0(top, found) == 0) {
            continue;
        }
        if (found) {
            error_set(error, STATUS_REJECTED, "%s: holds more than one dist-info folder",
                      zipfile_path(zip));
            return NULL;
        }
        found = g_steal_pointer(&top);
    }
    if (!found) {
        error_set(error, STATUS_REJECTED, "%s: holds no dist-info folder, so it is not a wheel",
                  zipfile_path(zip));
    }
    return g_steal_pointer(&found);
}

static char *info_member(const ZipFile *zip, const char *file, GError **error)
{
    g_autofree char *folder = contents_info_folder(zip, error);

    return folder ? g_strconcat(folder, "/", file, NULL) : NULL;
}

char *contents_info(const ZipFile *zip, const char *file, gsize *size, GError **error)
{
    g_autofree char *member = info_member(zip, file, error);

    return member ? zipfile_read(zip, member, size, error) : NULL;
}

bool contents_record(const ZipFile *zip, json_t **record, GError **error)
{
    g_autofree char *member = info_member(zip, BUILD_RECORD_FILE, error);

    *record = NULL;
    if (!member || zipfile_find(zip, member) < 0) {
        return member != NULL;
    }
    g_autofree char *text = zipfile_read(zip, member, NULL, error);
    if (!text) {
        return false;
    }
    g_autoptr(json_t) value = json_loads(text, 0, NULL);
    gint64 format = json_int(value, "format");
    if (format < 1 || format > BUILD_RECORD_FORMAT) {
        return fail(error, STATUS_REJECTED, "%s: its build record %s", zipfile_path(zip),
                    format < 1 ? "is damaged" : "is from a newer wheelmatrix; upgrade to read it");
    }
    *record = g_steal_pointer(&value);
    return true;
}

char *wheel_read_member(const char *wheel, const char *member, gsize *size, GError **error)
{
    g_autoptr(ZipFile) zip = zipfile_open(wheel, error);

    return zip ? zipfile_read(zip, member, size, error) : NULL;
}

char *wheel_read_info(const char *wheel, const char *file, gsize *size, GError **error)
{
    g_autoptr(ZipFile) zip = zipfile_open(wheel, error);

    return zip ? contents_info(zip, file, size, error) : NULL;
}

bool wheel_read_record(const char *wheel, json_t **record, GError **error)
{
    g_autoptr(ZipFile) zip = zipfile_open(wheel, error);

    *record = NULL;
    return zip && contents_record(zip, record, error);
}
