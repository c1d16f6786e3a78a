#include "audit/evidence.h"

#include "archive/wheel_limits.h"
#include "audit/parts.h"
#include "binary/symbol.h"
#include "wheel/contents.h"
#include "wheel/metadata.h"
#include "wheel/requirement.h"

#define SOURCE_LIMIT (1 << 20)
#define LOADS_BY_PATH "CDLL|LoadLibrary|load_library|dlopen|load_nvidia_dynamic_lib"

static bool read_if_present(const Evidence *evidence, const char *file, char **text, GError **error)
{
    g_autofree char *member = g_strconcat(evidence->info_folder, "/", file, NULL);

    if (zipfile_find(evidence->inventory->zip, member) < 0) {
        return true;
    }
    *text = contents_info(evidence->inventory->zip, file, error);
    return *text != NULL;
}

static char *torch_specifier(const char *metadata)
{
    g_auto(GStrv) lines = metadata_fields(metadata, "Requires-Dist");
    GString *specifier = NULL;

    for (char **line = lines; *line; line++) {
        g_autoptr(Requirement) torch = requirement_parse(*line, "torch");
        if (!torch) {
            continue;
        }
        specifier = specifier ? specifier : g_string_new(NULL);
        /* A line with a marker may be meant for another machine. */
        if (!*torch->marker && *torch->specifier && *torch->specifier != '@') {
            g_string_append_printf(specifier, "%s%s", specifier->len ? "," : "", torch->specifier);
        }
    }
    return specifier ? g_string_free(specifier, FALSE) : NULL;
}

static bool read_torch_specifier(Evidence *evidence, GError **error)
{
    evidence->torch_specifier = evidence->metadata ? torch_specifier(evidence->metadata) : NULL;
    return !evidence->torch_specifier ||
           strlen(evidence->torch_specifier) <= TORCH_SPECIFIER_LIMIT ||
           zipfile_refuse(evidence->inventory->zip, error,
                          "what it asks of torch is longer than the limit of %d characters",
                          TORCH_SPECIFIER_LIMIT);
}

Evidence *evidence_gather(const char *wheel, ReadDepth depth, GError **error)
{
    g_autoptr(Evidence) evidence = g_new0(Evidence, 1);

    evidence->name = zipfile_exists(wheel, error) ? wheel_name_parse(wheel, error) : NULL;
    evidence->inventory = evidence->name ? inventory_take(wheel, depth, error) : NULL;
    if (!evidence->inventory) {
        return NULL;
    }
    evidence->label = label_parse(evidence->name->label);
    evidence->os = wheel_name_os(evidence->name);
    evidence->size = zipfile_size(evidence->inventory->zip);
    evidence->rules = manylinux_load();
    evidence->info_folder = contents_info_folder(evidence->inventory->zip, error);
    if (!evidence->info_folder ||
        !read_if_present(evidence, "METADATA", &evidence->metadata, error) ||
        !read_torch_specifier(evidence, error) ||
        !read_if_present(evidence, "WHEEL", &evidence->wheel_file, error) ||
        !read_if_present(evidence, "RECORD", &evidence->listing, error) ||
        !contents_record(evidence->inventory->zip, &evidence->record, error)) {
        return NULL;
    }
    if (evidence->record) {
        libraries_assume(evidence->inventory->libraries, evidence->record->required);
        evidence->excepted = g_hash_table_new(g_str_hash, g_str_equal);
        for (char **name = evidence->record->excepted; *name; name++) {
            g_hash_table_add(evidence->excepted, *name);
        }
    }
    evidence_narrow(evidence, evidence->inventory->libraries);
    return g_steal_pointer(&evidence);
}

void evidence_narrow(Evidence *evidence, GPtrArray *libraries)
{
    g_clear_pointer(&evidence->loaded, g_ptr_array_unref);
    g_clear_pointer(&evidence->libraries, g_ptr_array_unref);
    evidence->libraries = g_ptr_array_ref(libraries);
    evidence->loaded =
        evidence->record ? g_ptr_array_ref(libraries) : parts_loaded(libraries, (PartChoice){0});
}

void evidence_free(Evidence *evidence)
{
    g_clear_pointer(&evidence->name, wheel_name_free);
    g_clear_pointer(&evidence->label, label_free);
    g_clear_pointer(&evidence->loaded, g_ptr_array_unref);
    g_clear_pointer(&evidence->libraries, g_ptr_array_unref);
    g_clear_pointer(&evidence->inventory, inventory_free);
    g_free(evidence->os);
    g_free(evidence->info_folder);
    g_free(evidence->metadata);
    g_free(evidence->wheel_file);
    g_free(evidence->listing);
    g_free(evidence->torch_specifier);
    g_clear_pointer(&evidence->record, build_record_free);
    g_clear_pointer(&evidence->excepted, g_hash_table_unref);
    json_decref(evidence->rules);
    g_free(evidence);
}

const char *evidence_cuda(const Evidence *evidence)
{
    const char *recorded = evidence->record ? evidence->record->cuda : NULL;

    return recorded ? recorded : evidence->label->cuda;
}

const char *evidence_torch(const Evidence *evidence)
{
    const char *exact = evidence->record ? evidence->record->torch_version : NULL;
    const char *planned = evidence->record ? evidence->record->torch : NULL;

    return exact ? exact : planned ? planned : evidence->label->torch;
}

CxxAbi evidence_claimed_abi(const Evidence *evidence)
{
    const BuildRecord *record = evidence->record;

    return record && record->cxx_abi != CXX_ABI_UNKNOWN ? record->cxx_abi
                                                        : evidence->label->cxx_abi;
}

bool evidence_claims_stable_abi(const Evidence *evidence)
{
    return evidence->record ? evidence->record->stable_abi : evidence->label->torch_or_later;
}

bool evidence_loads_by_path(const Evidence *evidence)
{
    const Inventory *inventory = evidence->inventory;
    g_autoptr(GRegex) call = g_regex_new(LOADS_BY_PATH, G_REGEX_RAW, 0, NULL);

    for (guint i = 0; i < inventory->members->len; i++) {
        const char *name = g_array_index(inventory->members, WheelMember, i).entry.name;
        bool source = g_str_has_suffix(name, ".py") || g_str_has_suffix(name, ".pth");
        g_autofree char *text =
            source ? zipfile_read_text(inventory->zip, name, SOURCE_LIMIT, NULL) : NULL;
        if (text && g_regex_match(call, text, 0, NULL)) {
            return true;
        }
    }
    return false;
}

bool evidence_calls_torch(const Evidence *evidence)
{
    if (libraries_provide(evidence->libraries, "libc10.so") ||
        libraries_provide(evidence->libraries, "c10.dll")) {
        return false;
    }
    for (guint i = 0; i < evidence->libraries->len; i++) {
        const Library *library = evidence->libraries->pdata[i];
        if (library->torch_imports->len > 0) {
            return true;
        }
    }
    return false;
}

CxxAbi library_cxx_abi(const Library *library, const char **symbol)
{
    for (guint i = 0; i < library->torch_imports->len; i++) {
        *symbol = library->torch_imports->pdata[i];
        CxxAbi abi = symbol_cxx_abi(*symbol);
        if (abi != CXX_ABI_UNKNOWN) {
            return abi;
        }
    }
    return CXX_ABI_UNKNOWN;
}
