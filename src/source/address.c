#include "source/address.h"

char *address_folder(const char *address)
{
    if (g_str_has_prefix(address, "file://")) {
        return g_uri_unescape_string(address + strlen("file://"), NULL);
    }
    return g_path_is_absolute(address) ? g_strdup(address) : NULL;
}

char *address_resolve(const char *parent, const char *address)
{
    if (!g_str_has_prefix(address, "./") && !g_str_has_prefix(address, "../")) {
        return g_strdup(address);
    }
    const char *scheme_end = strstr(parent, "://");
    const char *colon = g_path_is_absolute(parent) ? NULL : strchr(parent, ':');
    const char *path = scheme_end ? scheme_end + 3 + strcspn(scheme_end + 3, "/")
                       : colon    ? colon + 1
                                  : parent;
    g_autofree char *joined = g_build_path("/", "/", path, address, NULL);
    g_autofree char *resolved = g_canonicalize_filename(joined, "/");
    bool rootless = !scheme_end && colon && *path != '/'; /* git@host:owner/name */

    return g_strdup_printf("%.*s%s", (int)(path - parent), parent, resolved + rootless);
}

static bool same_server(const char *first, const char *second)
{
    GUriFlags flags = G_URI_FLAGS_SCHEME_NORMALIZE | G_URI_FLAGS_PARSE_RELAXED;
    g_autoptr(GUri) a = g_uri_parse(first, flags, NULL);
    g_autoptr(GUri) b = g_uri_parse(second, flags, NULL);

    return a && b && g_uri_get_host(a) && g_uri_get_host(b) &&
           g_str_equal(g_uri_get_scheme(a), g_uri_get_scheme(b)) &&
           g_ascii_strcasecmp(g_uri_get_host(a), g_uri_get_host(b)) == 0 &&
           g_uri_get_port(a) == g_uri_get_port(b);
}

static const char *setting(char **environment, const char *name, const char *otherwise)
{
    const char *value = g_environ_getenv(environment, name);

    return value && *value ? value : otherwise;
}

const char *address_token(const char *address, const char *source, char **environment)
{
    const char *token = setting(environment, "WHEELMATRIX_GIT_TOKEN", NULL);

    if (token && same_server(address, source)) {
        return token;
    }
    if (same_server(address, setting(environment, "GITHUB_SERVER_URL", "https://github.com"))) {
        return setting(environment, "GH_TOKEN", setting(environment, "GITHUB_TOKEN", NULL));
    }
    return NULL;
}
