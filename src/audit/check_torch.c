#include "audit/checks.h"

#include "base/text.h"
#include "base/words.h"
#include "binary/symbol.h"
#include "compat/pep440.h"

enum {
    MOST_NAMED = 3
};

static const char *abi_name(CxxAbi abi)
{
    return abi == CXX_ABI_CXX11 ? "C++11" : "pre-C++11";
}

static void check_abi(const Evidence *evidence, Findings *findings)
{
    CxxAbi claimed = evidence_claimed_abi(evidence);

    for (guint i = 0; claimed != CXX_ABI_UNKNOWN && i < evidence->libraries->len; i++) {
        const Library *library = evidence->libraries->pdata[i];
        const char *symbol = NULL;
        CxxAbi used = library_cxx_abi(library, &symbol);
        if (used != CXX_ABI_UNKNOWN && used != claimed) {
            g_autofree char *name = symbol_describe(symbol);
            findings_add(
                findings, FAULT, "cxx11-abi",
                "it is meant for a torch with the %s ABI, but %s uses the %s ABI, as in %s",
                abi_name(claimed), library->path, abi_name(used), name);
        }
    }
}

/* A label names a series, of which the requirement may take just one release. */
static bool accepts_series(const char *specifier, const char *series)
{
    g_autofree char *named = text_match("^[=~>]= *([\\w.+]*\\w)", specifier);
    g_autofree char *named_series = named ? version_series(named) : NULL;

    return specifier_accepts(specifier, g_strcmp0(named_series, series) == 0 ? named : series);
}

static char *next_series(const char *series)
{
    const char *dot = strchr(series, '.');

    return g_strdup_printf("%.*s.%" G_GINT64_FORMAT, (int)(dot - series), series,
                           g_ascii_strtoll(dot + 1, NULL, 10) + 1);
}

static void check_requirement(const Evidence *evidence, Findings *findings)
{
    const char *torch = evidence_torch(evidence);
    const char *specifier = evidence->torch_specifier;
    Severity lax = evidence->record ? FAULT : NOTE;

    if (!specifier && evidence_calls_torch(evidence)) {
        findings_add(findings, lax, "torch-requirement",
                     "it calls into torch, but METADATA does not require torch");
    }
    if (!specifier || !torch) {
        return;
    }
    g_autofree char *series = version_series(torch);
    g_autofree char *next = next_series(series);
    if (!(g_str_equal(torch, series) ? accepts_series(specifier, series)
                                     : specifier_accepts(specifier, torch))) {
        findings_add(findings, FAULT, "torch-requirement",
                     "it was built against torch %s, but requires torch%s, so installing it "
                     "replaces that torch",
                     torch, specifier);
    } else if (specifier_accepts(specifier, next) && evidence_calls_torch(evidence) &&
               !evidence_claims_stable_abi(evidence)) {
        findings_add(findings, lax, "torch-requirement",
                     "it was built against torch %s, but its requirement torch%s lets it install "
                     "beside torch %s",
                     torch, specifier, next);
    }
}

static void add_exports(GHashTable *exports, const GPtrArray *libraries)
{
    for (guint i = 0; i < libraries->len; i++) {
        const GPtrArray *symbols = ((const Library *)libraries->pdata[i])->torch_exports;
        for (guint j = 0; j < symbols->len; j++) {
            g_hash_table_add(exports, symbols->pdata[j]);
        }
    }
}

static void check_imports(const Library *library, const GPtrArray *torch, GHashTable *exports,
                          Findings *findings)
{
    for (guint i = 0; i < library->needed->len; i++) {
        const char *needed = library->needed->pdata[i];
        if (library_name_is_torch(needed) && !libraries_provide(torch, needed)) {
            findings_add(findings, FAULT, "torch-symbol", "%s needs %s, which this torch lacks",
                         library->path, needed);
        }
    }
    for (guint i = 0; i < library->torch_imports->len; i++) {
        const char *symbol = library->torch_imports->pdata[i];
        if (!g_hash_table_contains(exports, symbol)) {
            g_autofree char *name = symbol_describe(symbol);
            findings_add(findings, FAULT, "torch-symbol", "%s needs %s, which this torch lacks",
                         library->path, name);
        }
    }
}

/* `own` is the set of what the wheel's libraries export. */
static void check_stable_imports(const Library *library, GHashTable *own, Findings *findings)
{
    g_autoptr(GPtrArray) named = words_new();
    guint count = 0;

    for (guint i = 0; i < library->torch_imports->len; i++) {
        const char *symbol = library->torch_imports->pdata[i];
        /* A DLL says where each import comes from, so its list has torch's alone. */
        bool is_own = library->format == LIBRARY_ELF && g_hash_table_contains(own, symbol);
        if (!symbol_is_stable_torch(symbol) && !is_own && count++ < MOST_NAMED) {
            g_ptr_array_add(named, symbol_describe(symbol));
        }
    }
    if (count > 0) {
        g_autofree char *names = words_join(named, "; ");
        findings_add(findings, FAULT, "torch-abi",
                     "%s imports %u symbol%s from outside torch's stable ABI, so a later torch may "
                     "not load it: %s%s. Use torch/csrc/stable and torch/headeronly alone, or "
                     "build for each torch, without build.torch-abi",
                     library->path, count, count > 1 ? "s" : "", names,
                     count > MOST_NAMED ? "; ..." : "");
    }
}

/* torch's build helpers link it unless told not to. That alone does no harm: every torch has it. */
static void note_torch_python(const Library *library, Findings *findings)
{
    for (guint i = 0; i < library->needed->len; i++) {
        const char *needed = library->needed->pdata[i];
        if (library_name_is_torch(needed) && strstr(needed, "torch_python")) {
            findings_add(findings, NOTE, "torch-abi",
                         "%s links %s, which is no part of torch's stable ABI; pass "
                         "py_limited_api=True to its extension",
                         library->path, needed);
        }
    }
}

static void check_stable_abi(const Evidence *evidence, Findings *findings)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);

    add_exports(own, evidence->libraries);
    for (guint i = 0; i < evidence->libraries->len; i++) {
        check_stable_imports(evidence->libraries->pdata[i], own, findings);
        note_torch_python(evidence->libraries->pdata[i], findings);
    }
}

void check_torch(const Evidence *evidence, const GPtrArray *torch, Findings *findings)
{
    check_abi(evidence, findings);
    check_requirement(evidence, findings);
    if (evidence_claims_stable_abi(evidence)) {
        check_stable_abi(evidence, findings);
    }
    if (!torch) {
        return;
    }
    g_autoptr(GHashTable) exports = g_hash_table_new(g_str_hash, g_str_equal);
    add_exports(exports, torch);
    add_exports(exports, evidence->libraries);
    for (guint i = 0; i < evidence->libraries->len; i++) {
        check_imports(evidence->libraries->pdata[i], torch, exports, findings);
    }
}
