#include "wheel/rpath.h"

#include "os/fs.h"
#include "wheel/elf.h"

const char *rpath_find_absolute(const Library *library)
{
    for (guint i = 0; i < library->rpaths->len; i++) {
        const char *folder = library->rpaths->pdata[i];
        if (*folder == '/') {
            return folder;
        }
    }
    return NULL;
}

static char *relative_folders(const char *search_path)
{
    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);
    GString *kept = g_string_new(NULL);

    for (char **folder = folders; *folder; folder++) {
        if (**folder && **folder != '/') {
            g_string_append_printf(kept, "%s%s", kept->len > 0 ? ":" : "", *folder);
        }
    }
    return g_string_free(kept, FALSE);
}

/* Linkers let a symbol such as "lib" share the end of a longer string, so what follows the last
 * separator must stay where it is. The shorter path goes against that end when it has the same
 * last folder, and else at the start. Leaves the entry DT_NULL when no folder is left. */
static bool shorten(FILE *file, guint64 strings, const char *old, GElf_Dyn *entry)
{
    g_autofree char *kept = relative_folders(old);
    g_autofree char *text = g_strdup(old);
    size_t size = strlen(old);
    size_t tail = size;

    while (tail > 0 && !strchr("/:", old[tail - 1])) {
        tail--;
    }
    const char *last = strrchr(old, ':') ? strrchr(old, ':') + 1 : old;
    size_t shift = *last && *last != '/' ? size - strlen(kept) : 0;
    memset(text, 0, tail);
    g_strlcpy(text + shift, kept, size + 1 - shift);
    gint64 offset = (gint64)(strings + entry->d_un.d_val);
    entry->d_un.d_val += shift;
    if (!*kept) {
        entry->d_tag = DT_NULL;
    }
    return os_write_at(file, text, size, offset);
}

static bool edit_dynamic(FILE *file, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr strings;
    GElf_Dyn entry;
    int count = 0;
    int kept = 0;

    if (!data || !gelf_getshdr(elf_getscn(elf, header->sh_link), &strings)) {
        return false;
    }
    for (; gelf_getdyn(data, count, &entry) && entry.d_tag != DT_NULL; count++) {
        if ((entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) &&
            !shorten(file, strings.sh_offset, elf_text(elf, header, entry.d_un.d_val), &entry)) {
            return false;
        }
        if (entry.d_tag != DT_NULL) {
            gelf_update_dyn(data, kept++, &entry);
        }
    }
    while (kept < count) {
        gelf_update_dyn(data, kept++, &(GElf_Dyn){.d_tag = DT_NULL});
    }
    return gelf_xlatetof(elf, data, data, elf_getident(elf, NULL)[EI_DATA]) &&
           os_write_at(file, data->d_buf, data->d_size, (gint64)header->sh_offset);
}

bool rpath_drop_absolute(FILE *file, const char *name, GError **error)
{
    elf_prepare();
    g_autoptr(Elf) elf = elf_begin(fileno(file), ELF_C_READ, NULL);
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
        if (header.sh_type == SHT_DYNAMIC && !edit_dynamic(file, elf, section, &header)) {
            return fail_errno(error, "edit the RPATH of", name);
        }
    }
    return true;
}
