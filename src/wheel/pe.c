#include "wheel/pe.h"

#include "os/fs.h"

#define FILE_IS_DLL 0x2000
#define MAGIC_64_BIT 0x20B
#define SECTION_LIMIT 96
#define IMPORTED_LIBRARY_LIMIT 1024
#define SYMBOL_LIMIT 131072
#define NAME_LIMIT 4096

enum {
    DIRECTORY_EXPORTS,
    DIRECTORY_IMPORTS
};

typedef struct {
    char signature[4];
    guint16 machine, section_count;
    guint32 time, symbols, symbol_count;
    guint16 optional_size, flags;
} FileHeader;

typedef struct {
    char name[8];
    guint32 size, address, stored_size, offset;
    guint32 rest[4];
} Section;

typedef struct {
    guint32 lookups, time, forwarders, name, addresses;
} ImportTable;

typedef struct {
    guint32 flags, time, version, name, base, function_count, name_count, functions, names;
} ExportTable;

typedef struct {
    FILE *file;
    FileHeader header;
    gint64 optional; /* the offset of the optional header */
    bool wide;
    Section sections[SECTION_LIMIT];
    guint symbols_left;
} Image;

static bool read_header(Image *image)
{
    guint32 offset;

    if (!os_read_at(image->file, &offset, sizeof offset, 0x3C) ||
        !os_read_at(image->file, &image->header, sizeof image->header, offset)) {
        return false;
    }
    image->optional = offset + (gint64)sizeof image->header;
    return memcmp(image->header.signature, "PE\0", sizeof image->header.signature) == 0;
}

bool pe_recognize(FILE *file)
{
    return read_header(&(Image){.file = file});
}

/* Reads up to `size` bytes from an address of the loaded image, and returns how many. */
static size_t read_mapped(const Image *image, guint64 address, void *data, size_t size)
{
    for (guint i = 0; i < image->header.section_count; i++) {
        const Section *section = &image->sections[i];
        guint64 within = address - section->address;
        if (within < section->stored_size) {
            size = MIN(size, section->stored_size - within);
            return os_read_at(image->file, data, size, (gint64)(section->offset + within)) ? size
                                                                                           : 0;
        }
    }
    return 0;
}

static bool add_name(Image *image, guint64 address, GPtrArray *names)
{
    char name[NAME_LIMIT];
    size_t size = read_mapped(image, address, name, sizeof name);

    if (size == 0 || image->symbols_left == 0) {
        return false;
    }
    image->symbols_left--;
    name[size - 1] = '\0';
    g_ptr_array_add(names, g_strdup(name));
    return true;
}

/* The address of a table, or 0 when the image has none. */
static guint32 directory_address(const Image *image, int directory)
{
    guint32 address = 0;
    gint64 within = (image->wide ? 112 : 96) + 8 * directory;

    if (within < image->header.optional_size) {
        os_read_at(image->file, &address, sizeof address, image->optional + within);
    }
    return address;
}

static bool read_imported_symbols(Image *image, const ImportTable *table, GPtrArray *names)
{
    size_t width = image->wide ? 8 : 4;
    guint64 lookup = 0;

    for (guint64 at = table->lookups ? table->lookups : table->addresses;
         read_mapped(image, at, &lookup, width) == width; at += width) {
        bool by_number = lookup >> (8 * width - 1);
        if (lookup == 0) {
            return true;
        }
        /* A two-byte hint comes before the name. */
        if (!by_number && !add_name(image, lookup + 2, names)) {
            return false;
        }
    }
    return false;
}

static bool read_imports(Image *image, Library *library)
{
    guint64 at = directory_address(image, DIRECTORY_IMPORTS);
    ImportTable table;

    for (; at != 0; at += sizeof table) {
        if (read_mapped(image, at, &table, sizeof table) != sizeof table) {
            return false;
        }
        if (table.name == 0) {
            break;
        }
        if (library->needed->len == IMPORTED_LIBRARY_LIMIT ||
            !add_name(image, table.name, library->needed)) {
            return false;
        }
        const char *name = library->needed->pdata[library->needed->len - 1];
        if (library_name_is_torch(name) &&
            !read_imported_symbols(image, &table, library->torch_imports)) {
            return false;
        }
    }
    return true;
}

static bool read_exports(Image *image, Library *library)
{
    guint32 at = directory_address(image, DIRECTORY_EXPORTS);
    g_autofree char *name = g_path_get_basename(library->path);
    ExportTable table;

    if (at == 0 || !library_name_is_torch(name)) {
        return true;
    }
    if (read_mapped(image, at, &table, sizeof table) != sizeof table) {
        return false;
    }
    for (guint64 i = 0; i < table.name_count; i++) {
        guint32 address;
        if (read_mapped(image, table.names + 4 * i, &address, sizeof address) != sizeof address ||
            !add_name(image, address, library->torch_exports)) {
            return false;
        }
    }
    return true;
}

/* Section names are cut to eight characters. */
static bool read_device_code(const Image *image, Library *library, GError **error)
{
    for (guint i = 0; i < image->header.section_count; i++) {
        const Section *from = &image->sections[i];
        FatbinSection section = {image->file, from->offset, MIN(from->size, from->stored_size),
                                 memcmp(from->name, "__nv_rel", sizeof from->name) == 0};
        if ((section.relocatable || memcmp(from->name, ".nv_fatb", sizeof from->name) == 0) &&
            !device_code_read(library->device, &section, error)) {
            return false;
        }
    }
    return true;
}

bool pe_read(FILE *file, Library *library, GError **error)
{
    Image image = {.file = file, .symbols_left = SYMBOL_LIMIT};
    guint16 magic;

    if (!read_header(&image) || image.header.section_count > SECTION_LIMIT ||
        !os_read_at(file, &magic, sizeof magic, image.optional) ||
        !os_read_at(file, image.sections, image.header.section_count * sizeof(Section),
                    image.optional + image.header.optional_size)) {
        return fail(error, STATUS_REJECTED, "its PE header is damaged");
    }
    image.wide = magic == MAGIC_64_BIT;
    library->loadable = (image.header.flags & FILE_IS_DLL) != 0;
    library->cpu = image.header.machine == 0x8664   ? "x86_64"
                   : image.header.machine == 0xAA64 ? "aarch64"
                   : image.header.machine == 0x14C  ? "i686"
                                                    : "other";
    if (!library->loadable) {
        return true;
    }
    if (!read_imports(&image, library) || !read_exports(&image, library)) {
        return fail(error, STATUS_REJECTED, "its tables of imports and exports are damaged");
    }
    return read_device_code(&image, library, error);
}
