#include "wheel/image.h"

#include "base/text.h"
#include "wheel/elffile.h"

/* In a symbol's st_other: the function is a kernel. */
#define CUDA_ENTRY 0x10
/* The note that names the toolkit is a few hundred bytes long. */
#define NOTE_LIMIT 4096

static bool wants_more(const ImageKernels *kernels)
{
    return kernels->all || !kernels->first;
}

static bool add_kernel(ImageKernels *kernels, const char *symbol, Effort *effort, GError **error)
{
    bool is_new = kernels->all ? g_hash_table_add(kernels->all, g_strdup(symbol)) : true;

    if (!kernels->first) {
        kernels->first = g_strdup(symbol);
    }
    return !is_new || effort_keep(effort, strlen(symbol), error);
}

static bool read_symbols(const ElfFile *elf, const ElfSection *section, ImageKernels *kernels,
                         GError **error)
{
    g_auto(ElfTable) table = {0};
    ElfSymbol symbol;

    if (!elf_table_load(&table, elf, section, error)) {
        return false;
    }
    for (guint i = 0; wants_more(kernels) && elf_symbol(&table, i, &symbol); i++) {
        if (symbol.function && symbol.defined && (symbol.other & CUDA_ENTRY)) {
            const char *name = elf_text(elf, table.strings, symbol.name, error);
            if (!name || !add_kernel(kernels, name, elf->effort, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool read_note(const ElfFile *elf, const ElfSection *section, int *toolkit, GError **error)
{
    char note[NOTE_LIMIT];
    size_t size = MIN(section->size, sizeof note);

    if (bytes_read(elf->bytes, section->offset, note, size)) {
        g_autofree char *text = g_utf8_make_valid(note, (gssize)size);
        g_autofree char *release = text_match("tools, release (\\d\\d\\.\\d)\\b", text);
        int noted = release ? (int)(g_ascii_strtod(release, NULL) * 10 + 0.5) : 0;
        *toolkit = MAX(*toolkit, noted);
    }
    return effort_read(elf->effort, EFFORT_STEP, error);
}

bool cubin_read(const Bytes *image, ImageKernels *kernels, Effort *effort, GError **error)
{
    g_auto(ElfFile) elf = {0};
    bool ok = elf_open(&elf, image, effort, error) && elf_load_sections(&elf, error);

    /* The older cubin format keeps the toolkit's version here, and the newer one in a note. */
    if (ok && elf.version >= 90 && elf.version < 130) {
        kernels->toolkit = (int)elf.version;
    }
    for (guint i = 1; ok && i < elf.section_count; i++) {
        ElfSection section = elf_section(&elf, i);
        if (section.type == SECTION_SYMBOLS) {
            ok = read_symbols(&elf, &section, kernels, error);
        } else if (section.type == SECTION_NOTE) {
            ok = read_note(&elf, &section, &kernels->toolkit, error);
        }
    }
    return ok;
}

bool ptx_read(const Bytes *image, ImageKernels *kernels, Effort *effort, GError **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(*LF)^[ \\t]*+(?:\\.(?:visible|weak)\\s++)?\\.entry\\s++([\\w$]+)",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *text = image->size > 0 ? (const char *)image->memory : "";
    bool ok = true;

    g_regex_match_full(regex, text, (gssize)strnlen(text, image->size), 0, 0, &match, NULL);
    while (ok && g_match_info_matches(match)) {
        g_autofree char *symbol = g_match_info_fetch(match, 1);
        ok = add_kernel(kernels, symbol, effort, error);
        if (!wants_more(kernels)) {
            break;
        }
        g_match_info_next(match, NULL);
    }
    return ok;
}
