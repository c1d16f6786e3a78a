#include "wheel/image.h"

#include "base/text.h"
#include "wheel/elf.h"

/* In a symbol's st_other: the function is a kernel. */
#define CUDA_ENTRY 0x10

static void add_kernels(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GPtrArray *kernels)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & CUDA_ENTRY) &&
            symbol.st_shndx != SHN_UNDEF) {
            g_ptr_array_add(kernels, g_strdup(elf_text(elf, header, symbol.st_name)));
        }
    }
}

static int noted_toolkit(Elf_Scn *section)
{
    Elf_Data *data = elf_rawdata(section, NULL);

    if (!data || !data->d_buf) {
        return 0;
    }
    g_autofree char *text = g_utf8_make_valid(data->d_buf, (gssize)data->d_size);
    g_autofree char *release = text_match("tools, release (\\d\\d\\.\\d)\\b", text);
    return release ? (int)(g_ascii_strtod(release, NULL) * 10 + 0.5) : 0;
}

GPtrArray *cubin_kernels(char *image, size_t size, int *toolkit)
{
    elf_prepare();
    g_autoptr(Elf) elf = elf_memory(image, size);
    Elf_Scn *section = NULL;
    GElf_Ehdr file;
    GElf_Shdr header;

    if (!gelf_getehdr(elf, &file)) {
        return NULL;
    }
    /* The older cubin format keeps the toolkit's version here, and the newer one in a note. */
    if (file.e_version >= 90 && file.e_version < 130) {
        *toolkit = (int)file.e_version;
    }
    GPtrArray *kernels = g_ptr_array_new_with_free_func(g_free);
    while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type == SHT_SYMTAB) {
            add_kernels(elf, section, &header, kernels);
        } else if (header.sh_type == SHT_NOTE) {
            int noted = noted_toolkit(section);
            *toolkit = MAX(*toolkit, noted);
        }
    }
    return kernels;
}

GPtrArray *ptx_kernels(const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^[ \\t]*(?:\\.(?:visible|weak)\\s+)?\\.entry\\s+([\\w$]+)",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *kernels = g_ptr_array_new_with_free_func(g_free);

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_ptr_array_add(kernels, g_match_info_fetch(match, 1));
    }
    return kernels;
}
