#include "binary/symbol.h"

/* Each back-reference may repeat all that came before it, so some hundred bytes can spell a name
 * that no memory holds. */
#define GROWTH_LIMIT (1 << 17)
/* The expansion of a pack, Dp, repeats its pattern for each element. */
#define PACK_GROWTH 32

/* From the C++ runtime; <cxxabi.h> is not C. */
/* NOLINTNEXTLINE(clang-diagnostic-reserved-identifier) */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

char *symbol_demangle(const char *symbol)
{
    char *name = g_str_has_prefix(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    char *copy = g_strdup(name ? name : symbol);

    free(name);
    return copy;
}

/* The length of an S_, S0_, T_ or the like that starts here; or 0. */
static size_t reference_length(const char *at)
{
    if (*at != 'S' && *at != 'T') {
        return 0;
    }
    size_t end = 1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRUVWXYZ");
    return at[end] == '_' ? end + 1 : 0;
}

/* A run of n references adds at most n times what came before it. */
static bool stays_small(const char *symbol)
{
    guint64 growth = 1;

    while (*symbol && growth <= GROWTH_LIMIT) {
        guint64 run = 0;
        for (size_t length; (length = reference_length(symbol)) > 0; symbol += length) {
            run++;
        }
        growth *= strncmp(symbol, "Dp", 2) == 0 ? PACK_GROWTH * (run + 1) : run + 1;
        symbol += *symbol != '\0';
    }
    return growth <= GROWTH_LIMIT;
}

char *symbol_describe(const char *symbol)
{
    return stays_small(symbol) ? symbol_demangle(symbol) : g_strdup(symbol);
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

bool symbol_is_stable_torch(const char *symbol)
{
    static const char *const shim[] = {"aoti_torch_", "aoti_record_function_", "torch_", NULL};

    /* libtorch_python exports one name that only looks like the shim's. */
    return has_any_prefix(symbol, shim) && !g_str_has_prefix(symbol, "torch_c_dynamo_");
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

CxxAbi cxx_abi_from_json(const json_t *flag)
{
    return json_is_true(flag) ? CXX_ABI_CXX11 : json_is_false(flag) ? CXX_ABI_OLD : CXX_ABI_UNKNOWN;
}

json_t *cxx_abi_to_json(CxxAbi abi)
{
    return abi == CXX_ABI_UNKNOWN ? json_null() : json_boolean(abi == CXX_ABI_CXX11);
}
