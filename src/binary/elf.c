#include "binary/elf.h"

#include "binary/driver_parts.h"
#include "binary/elffile.h"
#include "binary/rpath.h"
#include "binary/source_names.h"
#include "binary/symbol.h"

enum {
    TYPE_PROGRAM = 2,
    TYPE_SHARED = 3,
    MACHINE_386 = 3,
    MACHINE_PPC64 = 21,
    MACHINE_X86_64 = 62,
    MACHINE_AARCH64 = 183,
    MACHINE_CUDA = 190,
    MACHINE_AMDGPU = 224,
    VERSION_ENTRY_SIZE = 16,
    SEGMENT_INTERPRETER = 3,
    SEGMENT_STACK = 0x6474E551,
    SEGMENT_EXECUTABLE = 1,
};

static const char *cpu_name(const ElfFile *elf)
{
    switch (elf->machine) {
    case MACHINE_X86_64:
        return "x86_64";
    case MACHINE_AARCH64:
        return "aarch64";
    case MACHINE_386:
        return "i686";
    case MACHINE_PPC64:
        return elf->big_endian ? "ppc64" : "ppc64le";
    default:
        return "other";
    }
}

static bool add_folders(const char *search_path, Library *library, ReadBudget *budget,
                        GError **error)
{
    while (*search_path) {
        size_t length = strcspn(search_path, ":");
        g_autofree char *folder = g_strndup(search_path, length);
        if (!library_add_need(library->rpaths, folder, budget, error)) {
            return false;
        }
        search_path += length + (search_path[length] == ':');
    }
    return true;
}

static bool read_dynamic_entry(const ElfTable *table, ElfDynamic entry, Library *library,
                               GError **error)
{
    ReadBudget *budget = table->elf->budget;
    bool is_path = entry.tag == DYNAMIC_RPATH || entry.tag == DYNAMIC_RUNPATH;

    if (!is_path && entry.tag != DYNAMIC_NEEDED &&
        (entry.tag != DYNAMIC_SONAME || library->soname)) {
        return true;
    }
    const char *text = elf_text(table->elf, table->strings, entry.value, error);
    if (!text) {
        return false;
    }
    if (entry.tag == DYNAMIC_SONAME) {
        library->soname = g_strdup(text);
        return budget_keep(budget, strlen(text), error);
    }
    return is_path ? add_folders(text, library, budget, error)
                   : library_add_need(library->needed, text, budget, error);
}

static bool read_dynamic(const ElfTable *table, Library *library, GError **error)
{
    ElfDynamic entry;

    for (guint i = 0; elf_dynamic(table, i, &entry); i++) {
        if (!read_dynamic_entry(table, entry, library, error)) {
            return false;
        }
    }
    return !rpath_find_absolute(library) || rpath_plan_edits(table, library->rpath_edits, error);
}

/* The list that keeps such a symbol, or NULL. */
static GPtrArray *list_for(const Library *library, const ElfSymbol *symbol, const char *name)
{
    if (symbol->defined) {
        return symbol_is_torch(name) ? library->torch_exports : NULL;
    }
    if (symbol->weak) {
        return NULL;
    }
    if (symbol_is_torch(name)) {
        return library->torch_imports;
    }
    return g_str_has_prefix(name + (*name == '_'), "Py") ? library->python_imports : NULL;
}

static bool read_symbols(const ElfTable *table, Library *library, GError **error)
{
    ElfSymbol symbol;

    for (guint i = 0; elf_symbol(table, i, &symbol); i++) {
        const char *name = elf_text(table->elf, table->strings, symbol.name, error);
        GPtrArray *list = name ? list_for(library, &symbol, name) : NULL;
        if (!name || (list && !budget_keep_name(table->elf->budget, name, list, error))) {
            return false;
        }
    }
    return true;
}

static guint64 field(const ElfTable *table, guint64 entry, guint offset)
{
    return elf_number(table->elf, table->data, entry + offset, 4);
}

/* The entry that a field of this one points to. After the last, that lies outside the table. */
static guint64 follow(const ElfTable *table, guint64 entry, guint offset)
{
    guint64 step = field(table, entry, offset);

    return step > 0 ? entry + step : G_MAXUINT32;
}

static bool has_entry(const ElfTable *table, guint64 entry)
{
    return entry + VERSION_ENTRY_SIZE <= g_bytes_get_size(table->data);
}

/* A chain of files, each with a chain of the versions needed of it. */
static bool read_versions(const ElfTable *table, Library *library, GError **error)
{
    const ElfFile *elf = table->elf;

    for (guint64 file = 0; has_entry(table, file); file = follow(table, file, 12)) {
        for (guint64 at = follow(table, file, 8); has_entry(table, at);
             at = follow(table, at, 12)) {
            const char *name = elf_text(elf, table->strings, field(table, file, 4), error);
            const char *version =
                name ? elf_text(elf, table->strings, field(table, at, 8), error) : NULL;
            if (!version || !library_add_version(library, name, version, elf->budget, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool read_device_code(const ElfFile *elf, const ElfSection *from, GBytes *names,
                             Library *library, GError **error)
{
    const char *name = elf_text(elf, names, from->name, error);
    FatbinSection section = {elf->bytes, elf->budget, from->offset, from->size,
                             g_strcmp0(name, "__nv_relfatbin") == 0};

    return name && ((!section.relocatable && !g_str_equal(name, ".nv_fatbin")) ||
                    device_code_read(library->device, &section, error));
}

static bool read_section(const ElfFile *elf, const ElfSection *section, GBytes *names,
                         Library *library, GError **error)
{
    g_auto(ElfTable) table = {0};

    switch (section->type) {
    case SECTION_DYNAMIC:
        return elf_table_load(&table, elf, section, error) && read_dynamic(&table, library, error);
    case SECTION_DYNAMIC_SYMBOLS:
        return elf_table_load(&table, elf, section, error) && read_symbols(&table, library, error);
    case SECTION_VERSION_NEEDS:
        return elf_table_load(&table, elf, section, error) && read_versions(&table, library, error);
    case SECTION_BITS:
        return read_device_code(elf, section, names, library, error);
    default:
        return true;
    }
}

static void read_constants(const ElfFile *elf, GBytes *names, Library *library)
{
    for (guint i = 1; i < elf->section_count; i++) {
        ElfSection section = elf_section(elf, i);
        if (g_strcmp0(elf_text(elf, names, section.name, NULL), ".rodata") == 0) {
            driver_parts_read(elf, &section, library->driver_parts);
            return;
        }
    }
}

/* Without a segment for the stack, glibc makes it executable on x86. */
static bool read_segments(const ElfFile *elf, Library *library, GError **error)
{
    g_autoptr(GBytes) segments = elf_segment_headers(elf, error);
    ElfSegment segment;

    library->program = elf->type == TYPE_PROGRAM;
    library->executable_stack = elf->machine == MACHINE_X86_64 || elf->machine == MACHINE_386;
    for (guint i = 0; segments && elf_segment(elf, segments, i, &segment); i++) {
        library->program |= segment.type == SEGMENT_INTERPRETER;
        if (segment.type == SEGMENT_STACK) {
            library->executable_stack = segment.flags & SEGMENT_EXECUTABLE;
        }
    }
    return segments != NULL;
}

bool elf_read(const Bytes *bytes, Library *library, ReadBudget *budget, GError **error)
{
    g_auto(ElfFile) elf = {0};

    if (!elf_open(&elf, bytes, budget, error)) {
        return false;
    }
    library->cpu = cpu_name(&elf);
    library->loadable = (elf.type == TYPE_SHARED || elf.type == TYPE_PROGRAM) &&
                        elf.machine != MACHINE_CUDA && elf.machine != MACHINE_AMDGPU;
    if (!library->loadable) {
        return true;
    }
    if (!elf_load_sections(&elf, error) || !read_segments(&elf, library, error)) {
        return false;
    }
    ElfSection section = elf_section(&elf, elf.names);
    g_autoptr(GBytes) names = elf_contents(&elf, &section, error);
    bool ok = names != NULL;
    for (guint i = 1; ok && i < elf.section_count; i++) {
        section = elf_section(&elf, i);
        ok = read_section(&elf, &section, names, library, error);
    }
    if (ok && library->python_imports->len > 0 && library->device->depth != READ_SYMBOLS) {
        read_constants(&elf, names, library);
    }
    source_names_read(&elf, library->device);
    return ok;
}
