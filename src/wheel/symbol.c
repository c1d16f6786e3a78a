#include "wheel/symbol.h"

/* Each back-reference may repeat all that came before it, so some hundred bytes can spell a name
 * that no memory holds. */
#define REFERENCE_LIMIT 20

/* From the C++ runtime; <cxxabi.h> is not C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

char *symbol_demangle(const char *symbol)
{
    char *name = g_str_has_prefix(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    char *copy = g_strdup(name ? name : symbol);

    free(name);
    return copy;
}

/* Counts S_, S0_, T_ and the like. A pack's expansion, Dp, repeats many times over. */
static guint count_references(const char *symbol)
{
    guint count = 0;

    for (const char *c = symbol; *c; c++) {
        if (*c == 'S' || *c == 'T') {
            count += c[1 + strspn(c + 1, "0123456789ABCDEFGHIJKLMNOPQRUVWXYZ")] == '_';
        }
        count += strncmp(c, "Dp", 2) == 0 ? REFERENCE_LIMIT / 3 : 0;
    }
    return count;
}

char *symbol_describe(const char *symbol)
{
    return count_references(symbol) <= REFERENCE_LIMIT ? symbol_demangle(symbol) : g_strdup(symbol);
}

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes)) {
            return true;
        }
    }
    return false;
}

bool symbol_is_torch(const char *symbol)
{
    static const char *const plain[] = {"aoti_torch_", "torch_", "THP", NULL};
    static const char *const nested[] = {
        "2at", "3c10", "4c10d", "5torch", "6caffe2", "8pybind116detail11type_caster", NULL};

    if (!g_str_has_prefix(symbol, "_Z")) {
        return has_any_prefix(symbol, plain);
    }
    /* Capitals before the first name mark nesting, constness, vtables and the like. */
    const char *name = symbol + 2 + strspn(symbol + 2, "GHIKNORSTVWZ");
    return has_any_prefix(name, nested) || has_any_prefix(name + strspn(name, "0123456789"), plain);
}

CxxAbi symbol_cxx_abi(const char *symbol)
{
    if (strstr(symbol, "St7__cxx11") || strstr(symbol, "B5cxx11")) {
        return CXX_ABI_CXX11;
    }
    /* "Ss" is the old string's abbreviation, but may also be part of a name. */
    g_autofree char *name = strstr(symbol, "Ss") ? symbol_describe(symbol) : NULL;
    return name && strstr(name, "std::string") ? CXX_ABI_OLD : CXX_ABI_UNKNOWN;
}
