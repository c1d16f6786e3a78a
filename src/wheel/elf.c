#include "wheel/elf.h"

#include "wheel/symbol.h"

void elf_prepare(void)
{
    static gsize once;

    if (g_once_init_enter(&once)) {
        elf_version(EV_CURRENT);
        g_once_init_leave(&once, 1);
    }
}

const char *elf_text(Elf *elf, const GElf_Shdr *section, size_t offset)
{
    const char *text = elf_strptr(elf, section->sh_link, offset);

    return text ? text : "";
}

static const char *cpu_name(const GElf_Ehdr *header)
{
    switch (header->e_machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return "aarch64";
    case EM_386:
        return "i686";
    case EM_PPC64:
        return header->e_ident[EI_DATA] == ELFDATA2LSB ? "ppc64le" : "ppc64";
    default:
        return "other";
    }
}

static void read_dynamic(Elf *elf, Elf_Data *data, const GElf_Shdr *section, Library *library)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char *text = elf_text(elf, section, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED) {
            g_ptr_array_add(library->needed, g_strdup(text));
        } else if (entry.d_tag == DT_SONAME && !library->soname) {
            library->soname = g_strdup(text);
        } else if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) {
            g_auto(GStrv) folders = g_strsplit(text, ":", -1);
            for (char **folder = folders; *folder; folder++) {
                g_ptr_array_add(library->rpaths, g_strdup(*folder));
            }
        }
    }
}

static void read_symbols(Elf *elf, Elf_Data *data, const GElf_Shdr *section, Library *library)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_text(elf, section, symbol.st_name);
        bool defined = symbol.st_shndx != SHN_UNDEF;
        if (!defined && GELF_ST_BIND(symbol.st_info) == STB_WEAK) {
            continue;
        }
        if (symbol_is_torch(name)) {
            g_ptr_array_add(defined ? library->torch_exports : library->torch_imports,
                            g_strdup(name));
        } else if (!defined && g_str_has_prefix(name + (*name == '_'), "Py")) {
            g_ptr_array_add(library->python_imports, g_strdup(name));
        }
    }
}

/* The entries are chained by offsets, so a damaged chain is cut where the section is used up. */
static void read_versions(Elf *elf, Elf_Data *data, const GElf_Shdr *section, Library *library)
{
    GElf_Verneed file = {.vn_next = 1};
    size_t left = data ? data->d_size / sizeof(GElf_Vernaux) : 0;

    for (guint at = 0; left > 0 && file.vn_next && gelf_getverneed(data, (int)at, &file);
         at += file.vn_next) {
        GElf_Vernaux version = {.vna_next = 1};
        left--;
        for (guint aux = at + file.vn_aux;
             left > 0 && version.vna_next && gelf_getvernaux(data, (int)aux, &version);
             aux += version.vna_next) {
            VersionNeed *need = g_new(VersionNeed, 1);
            *need = (VersionNeed){g_strdup(elf_text(elf, section, file.vn_file)),
                                  g_strdup(elf_text(elf, section, version.vna_name))};
            g_ptr_array_add(library->versions, need);
            left--;
        }
    }
}

static bool read_device_code(FILE *file, const char *name, const GElf_Shdr *header,
                             Library *library, GError **error)
{
    FatbinSection section = {file, header->sh_offset, header->sh_size,
                             g_strcmp0(name, "__nv_relfatbin") == 0};

    return (!section.relocatable && g_strcmp0(name, ".nv_fatbin") != 0) ||
           device_code_read(library->device, &section, error);
}

bool elf_read(FILE *file, Library *library, GError **error)
{
    elf_prepare();
    g_autoptr(Elf) elf = elf_begin(fileno(file), ELF_C_READ, NULL);
    Elf_Scn *section = NULL;
    GElf_Ehdr start;
    GElf_Shdr header;
    size_t names;

    if (!gelf_getehdr(elf, &start)) {
        return fail(error, STATUS_REJECTED, "its ELF header is damaged");
    }
    library->cpu = cpu_name(&start);
    library->loadable = (start.e_type == ET_DYN || start.e_type == ET_EXEC) &&
                        start.e_machine != EM_CUDA && start.e_machine != EM_AMDGPU;
    if (!library->loadable || start.e_shoff == 0) {
        return true;
    }
    if (!elf_nextscn(elf, NULL) || elf_getshdrstrndx(elf, &names) != 0) {
        return fail(error, STATUS_REJECTED, "it is cut short");
    }
    while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type == SHT_DYNAMIC) {
            read_dynamic(elf, elf_getdata(section, NULL), &header, library);
        } else if (header.sh_type == SHT_DYNSYM) {
            read_symbols(elf, elf_getdata(section, NULL), &header, library);
        } else if (header.sh_type == SHT_GNU_verneed) {
            read_versions(elf, elf_getdata(section, NULL), &header, library);
        } else if (header.sh_type == SHT_PROGBITS &&
                   !read_device_code(file, elf_strptr(elf, names, header.sh_name), &header, library,
                                     error)) {
            return false;
        }
    }
    return true;
}
