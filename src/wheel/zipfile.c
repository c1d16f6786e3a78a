/* libzip finds the members, and ISA-L inflates them: an audit is mostly inflation, and zlib takes
 * about three times as long over it. */
#include "wheel/zipfile.h"

#include "base/text.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zip.h>

#define MEMBER_LIMIT 500000
#define UNPACKED_LIMIT (64 * GIB)
#define SMALL_MEMBER_LIMIT (64 * MIB)

struct ZipFile {
    zip_t *archive;
    char *path;
};

struct ZipStream {
    const ZipFile *zip;
    zip_stat_t status;
    zip_file_t *file;
    guint64 size;
    guint32 crc;
    struct inflate_state inflater;
    guint8 input[1 << 16];
};

static bool check_limits(const ZipFile *zip, GError **error)
{
    guint64 left = UNPACKED_LIMIT;

    if (zip_get_num_entries(zip->archive, 0) > MEMBER_LIMIT) {
        return fail(error, STATUS_REJECTED, "%s: holds more than the limit of %d files", zip->path,
                    MEMBER_LIMIT);
    }
    for (guint i = 0; i < zipfile_count(zip); i++) {
        guint64 size = zipfile_entry(zip, i).size;
        if (size > left) {
            return fail(error, STATUS_REJECTED, "%s: unpacks to more than the limit of %d GiB",
                        zip->path, (int)(UNPACKED_LIMIT / GIB));
        }
        left -= size;
    }
    return true;
}

ZipFile *zipfile_open(const char *path, GError **error)
{
    int code = 0;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, STATUS_USAGE, "%s: no such file", path);
        return NULL;
    }
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive && code == ZIP_ER_OPEN) {
        fail_errno(error, "open", path);
        return NULL;
    }
    if (!archive) {
        error_set(error, STATUS_REJECTED,
                  "%s: not a whole zip file; its download or copy may have been cut short", path);
        return NULL;
    }
    g_autoptr(ZipFile) zip = g_new(ZipFile, 1);
    *zip = (ZipFile){archive, g_strdup(path)};
    return check_limits(zip, error) ? g_steal_pointer(&zip) : NULL;
}

void zipfile_free(ZipFile *zip)
{
    zip_discard(zip->archive);
    g_free(zip->path);
    g_free(zip);
}

const char *zipfile_path(const ZipFile *zip)
{
    return zip->path;
}

guint zipfile_count(const ZipFile *zip)
{
    return (guint)zip_get_num_entries(zip->archive, 0);
}

ZipEntry zipfile_entry(const ZipFile *zip, guint index)
{
    zip_stat_t status;
    zip_uint32_t attributes = 0;

    zip_stat_init(&status);
    zip_stat_index(zip->archive, index, 0, &status);
    zip_file_get_external_attributes(zip->archive, index, 0, NULL, &attributes);
    return (ZipEntry){status.name ? status.name : "", status.size, (attributes >> 16 & 0100) != 0};
}

int zipfile_find(const ZipFile *zip, const char *name)
{
    return (int)zip_name_locate(zip->archive, name, 0);
}

char *zipfile_read(const ZipFile *zip, const char *name, gsize *size, GError **error)
{
    int index = zipfile_find(zip, name);

    if (index < 0) {
        error_set(error, STATUS_REJECTED, "%s: holds no %s", zip->path, name);
        return NULL;
    }
    guint64 length = zipfile_entry(zip, index).size;
    if (length > SMALL_MEMBER_LIMIT) {
        error_set(error, STATUS_REJECTED, "%s: %s is larger than the limit of %d MiB", zip->path,
                  name, (int)(SMALL_MEMBER_LIMIT / MIB));
        return NULL;
    }
    g_autoptr(ZipStream) stream = zip_stream_open(zip, index, error);
    g_autofree char *text = g_malloc0(length + 1);
    if (!stream || zip_stream_read(stream, text, length + 1, error) < 0) {
        return NULL;
    }
    if (size) {
        *size = length;
    }
    return g_steal_pointer(&text);
}

static bool is_deflated(const ZipStream *stream)
{
    return stream->status.comp_method == ZIP_CM_DEFLATE;
}

static bool fail_stream(const ZipStream *stream, const char *reason, GError **error)
{
    g_autofree char *name = g_strescape(stream->status.name, NULL);

    return fail(error, STATUS_REJECTED, "%s: cannot unpack %s: %s", stream->zip->path, name,
                reason);
}

ZipStream *zip_stream_open(const ZipFile *zip, guint index, GError **error)
{
    g_autoptr(ZipStream) stream = g_new0(ZipStream, 1);

    stream->zip = zip;
    stream->status.name = "";
    zip_stat_index(zip->archive, index, 0, &stream->status);
    isal_inflate_init(&stream->inflater);
    stream->file =
        zip_fopen_index(zip->archive, index, is_deflated(stream) ? ZIP_FL_COMPRESSED : 0);
    if (!stream->file) {
        fail_stream(stream, zip_strerror(zip->archive), error);
        return NULL;
    }
    return g_steal_pointer(&stream);
}

static gssize inflate_into(ZipStream *stream, void *buffer, size_t size)
{
    struct inflate_state *inflater = &stream->inflater;

    inflater->next_out = buffer;
    inflater->avail_out = (guint32)size;
    while (inflater->avail_out > 0 && inflater->block_state != ISAL_BLOCK_FINISH) {
        guint32 room = inflater->avail_out;
        bool starved = false;
        if (inflater->avail_in == 0) {
            zip_int64_t got = zip_fread(stream->file, stream->input, sizeof stream->input);
            inflater->next_in = stream->input;
            inflater->avail_in = (guint32)MAX(got, 0);
            starved = got <= 0;
        }
        if (isal_inflate(inflater) != ISAL_DECOMP_OK) {
            return -1;
        }
        if (starved && inflater->avail_out == room) {
            break;
        }
    }
    return (gssize)(size - inflater->avail_out);
}

gssize zip_stream_read(ZipStream *stream, void *buffer, size_t size, GError **error)
{
    gssize got = is_deflated(stream) ? inflate_into(stream, buffer, size)
                                     : (gssize)zip_fread(stream->file, buffer, size);

    if (got > 0) {
        stream->size += got;
        stream->crc = crc32_gzip_refl(stream->crc, buffer, got);
    }
    bool whole = stream->size == stream->status.size && stream->crc == stream->status.crc;
    if (got < 0 || stream->size > stream->status.size || ((size_t)got < size && !whole)) {
        fail_stream(stream, "its bytes are damaged", error);
        return -1;
    }
    return got;
}

void zip_stream_free(ZipStream *stream)
{
    g_clear_pointer(&stream->file, zip_fclose);
    g_free(stream);
}
