#include "wheel/fatbin.h"

#include "base/text.h"
#include "os/fs.h"
#include "wheel/image.h"

#include <lz4.h>
#include <zstd.h>

#define CONTAINER_MAGIC 0xBA55ED50
#define ENTRY_PTX 1
#define ENTRY_CUBIN 2
#define FLAG_LZ4 0x2000
#define FLAG_ZSTD 0x8000
#define FLAG_SUFFIX_A 0x100000
#define FLAG_SUFFIX_F 0x200000

/* An image without kernels takes a few KiB, so a large one need not be opened. The first of each
 * set of targets is opened more readily, for a kernel to name in messages. */
#define SURELY_CODE (MIB / 4)
#define SAMPLE_LIMIT (8 * MIB)
#define IMAGE_LIMIT GIB
#define ENTRY_LIMIT 256
#define TARGET_SET_LIMIT 256

/* Little-endian, like every host that CUDA runs on. */
typedef struct {
    guint32 magic;
    guint16 version, header_size;
    guint64 size;
} ContainerHeader;

typedef struct {
    guint16 kind, version;
    guint32 header_size;
    guint64 size;
    guint32 packed_size, options;
    guint16 minor, major;
    guint32 sm, name_offset, name_size;
    guint64 flags, reserved, unpacked_size;
} EntryHeader;
G_STATIC_ASSERT(sizeof(EntryHeader) == 64);

typedef struct {
    EntryHeader header;
    guint64 payload;
} Entry;

static void units_free(void *data)
{
    Units *units = data;

    g_array_unref(units->targets);
    g_free(units->kernel);
    g_free(units);
}

DeviceCode *device_code_new(ReadDepth depth)
{
    DeviceCode *code = g_new0(DeviceCode, 1);

    code->units = g_ptr_array_new_with_free_func(units_free);
    code->depth = depth;
    if (depth == READ_KERNELS) {
        code->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return code;
}

void device_code_free(DeviceCode *code)
{
    g_ptr_array_unref(code->units);
    g_clear_pointer(&code->kernels, g_hash_table_unref);
    g_free(code);
}

static bool fail_damaged(GError **error, guint64 offset)
{
    return fail(error, STATUS_REJECTED, "its device code is damaged at byte %" G_GUINT64_FORMAT,
                offset);
}

static Arch entry_target(const EntryHeader *header)
{
    return (Arch){.sm = (int)header->sm,
                  .suffix = (char)(header->flags & FLAG_SUFFIX_A   ? 'a'
                                   : header->flags & FLAG_SUFFIX_F ? 'f'
                                                                   : 0),
                  .ptx = header->kind == ENTRY_PTX};
}

static bool is_packed(const EntryHeader *header)
{
    return (header->flags & (FLAG_LZ4 | FLAG_ZSTD)) != 0;
}

static guint64 image_size(const EntryHeader *header)
{
    return is_packed(header) ? header->unpacked_size : header->size;
}

/* The cubin or PTX, with a terminator; NULL when it is damaged. */
static char *read_image(FILE *file, const Entry *entry)
{
    const EntryHeader *header = &entry->header;
    guint64 size = image_size(header);
    guint64 stored_size = is_packed(header) ? header->packed_size : size;

    if (size > IMAGE_LIMIT || stored_size > MIN(header->size, IMAGE_LIMIT)) {
        return NULL;
    }
    g_autofree char *stored = g_malloc0(stored_size + 1);
    if (!os_read_at(file, stored, stored_size, (gint64)entry->payload)) {
        return NULL;
    }
    if (!is_packed(header)) {
        return g_steal_pointer(&stored);
    }
    g_autofree char *image = g_malloc0(size + 1);
    bool unpacked = header->flags & FLAG_ZSTD
                        ? !ZSTD_isError(ZSTD_decompress(image, size, stored, stored_size))
                        : LZ4_decompress_safe(stored, image, (int)stored_size, (int)size) >= 0;
    return unpacked ? g_steal_pointer(&image) : NULL;
}

/* Leaves in *kernel the first kernel that the entry holds, if it is still NULL. */
static bool inspect_entry(DeviceCode *code, FILE *file, const Entry *entry, char **kernel,
                          GError **error)
{
    g_autofree char *image = read_image(file, entry);
    g_autoptr(GPtrArray) kernels = NULL;
    int toolkit = 0;

    if (image) {
        kernels = entry->header.kind == ENTRY_PTX
                      ? ptx_kernels(image)
                      : cubin_kernels(image, image_size(&entry->header), &toolkit);
    }
    if (!kernels) {
        return fail_damaged(error, entry->payload);
    }
    if (kernels->len > 0 && !*kernel) {
        *kernel = g_strdup(kernels->pdata[0]);
        code->toolkit = MAX(code->toolkit, toolkit);
    }
    for (guint i = 0; code->kernels && i < kernels->len; i++) {
        g_hash_table_add(code->kernels, g_strdup(kernels->pdata[i]));
    }
    return true;
}

static bool read_entries(FILE *file, guint64 offset, guint64 end, GArray *entries, GError **error)
{
    while (offset < end) {
        Entry entry;
        const EntryHeader *header = &entry.header;
        if (!os_read_at(file, &entry.header, sizeof entry.header, (gint64)offset) ||
            header->header_size < sizeof *header || header->header_size > end - offset ||
            header->size > end - offset - header->header_size || header->sm > 999 ||
            entries->len == ENTRY_LIMIT) {
            return fail_damaged(error, offset);
        }
        entry.payload = offset + header->header_size;
        offset = entry.payload + header->size;
        if (header->kind == ENTRY_PTX || header->kind == ENTRY_CUBIN) {
            g_array_append_val(entries, entry);
        }
    }
    return true;
}

static Units *find_units(const DeviceCode *code, UnitKind kind, const Targets *targets)
{
    for (guint i = 0; i < code->units->len; i++) {
        Units *units = code->units->pdata[i];
        if (units->kind == kind && targets_equal(units->targets, targets)) {
            return units;
        }
    }
    return NULL;
}

static bool count_unit(DeviceCode *code, UnitKind kind, Targets *targets, const char *kernel,
                       GError **error)
{
    Units *units = find_units(code, kind, targets);

    if (!units && code->units->len == TARGET_SET_LIMIT) {
        return fail(error, STATUS_REJECTED, "it has more than the limit of %d sets of targets",
                    TARGET_SET_LIMIT);
    }
    if (!units) {
        units = g_new(Units, 1);
        *units = (Units){.kind = kind, .targets = g_array_ref(targets)};
        g_ptr_array_add(code->units, units);
    }
    units->count++;
    if (!units->kernel) {
        units->kernel = g_strdup(kernel);
    }
    return true;
}

static void note_formats(DeviceCode *code, const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        const EntryHeader *header = &g_array_index(entries, Entry, i).header;
        code->zstd |= (header->flags & FLAG_ZSTD) != 0;
        if (header->kind == ENTRY_PTX) {
            code->ptx_isa = MAX(code->ptx_isa, header->major * 10 + header->minor);
        }
    }
}

static bool add_container(DeviceCode *code, const FatbinSection *section, const GArray *entries,
                          GError **error)
{
    g_autoptr(Targets) targets = targets_new();
    g_autofree char *kernel = NULL;
    bool large = false;

    for (guint i = 0; i < entries->len; i++) {
        targets_add(targets, entry_target(&g_array_index(entries, Entry, i).header));
    }
    if (section->relocatable) {
        note_formats(code, entries);
        return count_unit(code, UNIT_RELOCATABLE, targets, NULL, error);
    }
    const Units *alike = find_units(code, UNIT_CODE, targets);
    guint64 limit = alike && alike->kernel ? SURELY_CODE : SAMPLE_LIMIT;
    for (guint i = 0; i < entries->len && (code->kernels || !kernel); i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (!code->kernels && image_size(&entry->header) > limit) {
            large = true;
        } else if (!inspect_entry(code, section->file, entry, &kernel, error)) {
            return false;
        }
    }
    if (kernel || large) {
        note_formats(code, entries);
    }
    return count_unit(code, kernel || large ? UNIT_CODE : UNIT_EMPTY, targets, kernel, error);
}

/* Linkers may pad between containers with zeros. */
static guint64 skip_padding(FILE *file, guint64 offset, guint64 end)
{
    guint8 block[4096];

    while (offset < end) {
        size_t size = MIN(sizeof block, end - offset);
        if (!os_read_at(file, block, size, (gint64)offset)) {
            break;
        }
        for (size_t i = 0; i < size; i++, offset++) {
            if (block[i] != 0) {
                return offset;
            }
        }
    }
    return offset;
}

bool device_code_read(DeviceCode *code, const FatbinSection *section, GError **error)
{
    guint64 end = section->offset + section->size;
    guint64 offset = section->offset;

    while (code->depth != READ_SYMBOLS &&
           (offset = skip_padding(section->file, offset, end)) < end) {
        g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
        ContainerHeader header;
        if (!os_read_at(section->file, &header, sizeof header, (gint64)offset) ||
            header.magic != CONTAINER_MAGIC || header.header_size < sizeof header ||
            header.header_size > end - offset || header.size > end - offset - header.header_size) {
            return fail_damaged(error, offset);
        }
        offset += header.header_size;
        if (!read_entries(section->file, offset, offset + header.size, entries, error) ||
            !add_container(code, section, entries, error)) {
            return false;
        }
        offset += header.size;
    }
    return true;
}

Targets *device_code_loadable(const DeviceCode *code, const Units *units)
{
    g_autoptr(Targets) sass = targets_of_kind(units->targets, false);
    Targets *loadable = g_array_copy(units->targets);

    for (guint i = 0; i < code->units->len; i++) {
        const Units *input = code->units->pdata[i];
        g_autoptr(Targets) input_sass = targets_of_kind(input->targets, false);
        if (input->kind == UNIT_RELOCATABLE && targets_equal(input_sass, sass)) {
            targets_add_all(loadable, input->targets);
        }
    }
    return loadable;
}

void device_code_add_targets(const DeviceCode *code, Targets *targets)
{
    for (guint i = 0; i < code->units->len; i++) {
        const Units *units = code->units->pdata[i];
        if (units->kind == UNIT_CODE) {
            g_autoptr(Targets) loadable = device_code_loadable(code, units);
            targets_add_all(targets, loadable);
        }
    }
}
