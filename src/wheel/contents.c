#include "wheel/contents.h"

#include "wheel/limits.h"
#include "wheel/metadata.h"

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
            zipfile_refuse(zip, error, "holds more than one dist-info folder");
            return NULL;
        }
        found = g_steal_pointer(&top);
    }
    if (!found) {
        zipfile_refuse(zip, error, "holds no dist-info folder, so it is not a wheel");
    }
    return g_steal_pointer(&found);
}

static char *info_member(const ZipFile *zip, const char *file, GError **error)
{
    g_autofree char *folder = contents_info_folder(zip, error);

    return folder ? g_strconcat(folder, "/", file, NULL) : NULL;
}

char *contents_info(const ZipFile *zip, const char *file, GError **error)
{
    bool is_metadata = g_str_equal(file, "METADATA");
    gint64 limit = is_metadata                   ? METADATA_LIMIT
                   : g_str_equal(file, "RECORD") ? LISTING_LIMIT
                                                 : SMALL_INFO_LIMIT;
    g_autofree char *member = info_member(zip, file, error);
    g_autofree char *text = member ? zipfile_read_text(zip, member, limit, error) : NULL;

    if (text && is_metadata && metadata_headers_size(text) > METADATA_HEADERS_LIMIT) {
        g_autofree char *size = size_format(METADATA_HEADERS_LIMIT);
        zipfile_refuse(zip, error, "the headers of %s are larger than the limit of %s", member,
                       size);
        return NULL;
    }
    return g_steal_pointer(&text);
}

bool contents_record(const ZipFile *zip, json_t **record, GError **error)
{
    g_autofree char *member = info_member(zip, BUILD_RECORD_FILE, error);

    *record = NULL;
    if (!member || zipfile_find(zip, member) < 0) {
        return member != NULL;
    }
    g_autofree char *text = contents_info(zip, BUILD_RECORD_FILE, error);
    if (!text) {
        return false;
    }
    g_autoptr(json_t) value = json_loads(text, 0, NULL);
    gint64 format = json_int(value, "format");
    if (format < 1 || format > BUILD_RECORD_FORMAT) {
        return zipfile_refuse(zip, error, "its build record %s",
                              format < 1 ? "is damaged"
                                         : "is from a newer wheelmatrix; upgrade to read it");
    }
    *record = g_steal_pointer(&value);
    return true;
}

char *wheel_read_info(const char *wheel, const char *file, GError **error)
{
    g_autoptr(ZipFile) zip = zipfile_open(wheel, error);

    return zip ? contents_info(zip, file, error) : NULL;
}

bool wheel_read_record(const char *wheel, json_t **record, GError **error)
{
    g_autoptr(ZipFile) zip = zipfile_open(wheel, error);

    *record = NULL;
    return zip && contents_record(zip, record, error);
}
