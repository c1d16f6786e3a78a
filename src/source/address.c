#include "source/address.h"

#include "base/path.h"

char *address_folder(const char *address)
{
    if (g_str_has_prefix(address, "file://")) {
        return path_forward(g_filename_from_uri(address, NULL, NULL));
    }
    return g_path_is_absolute(address) ? path_forward(g_strdup(address)) : NULL;
}

bool address_is_remote(const char *address)
{
    /* One letter before a colon is a drive. */
    return g_regex_match_simple(
        "\\A(?:(?:https?|git|ssh|git\\+ssh|ssh\\+git)://[^-/]|\\w[\\w.@-]+:(?!//))", address,
        G_REGEX_RAW, 0);
}

char *address_resolve(const char *parent, const char *address)
{
    if (!g_str_has_prefix(address, "./") && !g_str_has_prefix(address, "../")) {
        return g_strdup(address);
    }
    const char *scheme_end = strstr(parent, "://");
    g_autofree char *folder = scheme_end ? NULL : address_folder(parent);

    if (folder) {
        return path_absolute(address, folder);
    }
    const char *colon = strchr(parent, ':');
    const char *path = scheme_end ? scheme_end + 3 + strcspn(scheme_end + 3, "/")
                       : colon    ? colon + 1
                                  : parent;
    g_autofree char *joined = g_build_path("/", "/", path, address, NULL);
    g_autofree char *resolved = path_absolute(joined, "/");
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
