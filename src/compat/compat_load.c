/* Reads compatibility files. A later file's release replaces an earlier one's whole. */
#include "base/asset.h"
#include "base/text.h"
#include "compat/axis.h"
#include "compat/compat_data.h"
#include "yaml/node.h"

static void cuda_free(CudaRelease *cuda)
{
    g_free(cuda->version);
    g_strfreev(cuda->targets);
    g_free(cuda->sass_driver);
    g_free(cuda->sass_driver_windows);
    g_free(cuda->ptx_driver);
    g_free(cuda->redistrib);
    g_free(cuda);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CudaRelease, cuda_free)

static void variant_free(TorchVariant *variant)
{
    g_free(variant->os);
    g_free(variant->cuda);
    g_free(variant->glibc);
    g_free(variant);
}

static void torch_free(TorchRelease *torch)
{
    g_free(torch->version);
    g_strfreev(torch->python);
    g_strfreev(torch->linux_only_python);
    g_strfreev(torch->index_only_python);
    g_ptr_array_unref(torch->variants);
    g_free(torch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TorchRelease, torch_free)

/* Both kinds of release start with their version. */
static void insert_release(GPtrArray *releases, void *release)
{
    const char *version = *(char **)release;
    guint i = 0;

    for (; i < releases->len; i++) {
        const char *other = *(char **)releases->pdata[i];
        int order = version_compare(other, version);
        if (g_str_equal(other, version)) {
            g_ptr_array_remove_index(releases, i);
            break;
        }
        if (order > 0 || (order == 0 && strlen(other) > strlen(version))) {
            break;
        }
    }
    g_ptr_array_insert(releases, (int)i, release);
}

static bool require(const Node *map, const Node *key, const char *const *fields, GError **error)
{
    for (; *fields; fields++) {
        if (!node_get(map, *fields)) {
            return node_fail(key, error, "this entry needs '%s'", *fields);
        }
    }
    return true;
}

static bool read_dotted(const Node *node, char **text, GError **error)
{
    return node_read_text(node, text, error) &&
           (!node || (g_ascii_isdigit(**text) && !(*text)[strspn(*text, "0123456789.")]) ||
            node_fail(node, error, "'%s' is not a version number", *text));
}

static bool read_target(const Node *node, Arch *arch, GError **error)
{
    return node_check_text(node, error) &&
           (arch_parse(node->text, arch) ||
            node_fail(node, error, "'%s' is not a target such as 90 or 90a", node->text));
}

static bool read_values(Axis axis, const Node *node, GStrv *values, GError **error)
{
    *values = g_new0(char *, node_count(node) + 1);
    for (guint i = 0; i < node_count(node); i++) {
        if (!axis_read(axis, node_item(node, i), NULL, &(*values)[i], error)) {
            return false;
        }
    }
    return true;
}

static void add_sorted(GArray *numbers, int number)
{
    guint i = 0;

    while (i < numbers->len && g_array_index(numbers, int, i) < number) {
        i++;
    }
    if (i == numbers->len || g_array_index(numbers, int, i) != number) {
        g_array_insert_val(numbers, i, number);
    }
}

static bool read_gpu(Compat *compat, const Node *key, const Node *map, GError **error)
{
    g_autofree char *known_as = NULL;
    g_auto(GStrv) names = NULL;
    Arch arch;

    if (!read_target(key, &arch, error) || !node_check_map(map, KEYS("known-as", "names"), error) ||
        !require(map, key, KEYS("names"), error) ||
        !node_read_text(node_get(map, "known-as"), &known_as, error) ||
        !node_read_list(node_get(map, "names"), &names, error)) {
        return false;
    }
    add_sorted(compat->sms, arch.sm);
    if (known_as || !compat_gpu_names(compat, arch.sm)) {
        g_hash_table_insert(compat->known_as, GINT_TO_POINTER(arch.sm),
                            g_strdup(known_as ? known_as : names[0]));
    }
    for (char **name = names; *name; name++) {
        g_autofree char *plain = gpu_key(compat, *name);
        if (!g_hash_table_contains(compat->gpus, plain)) {
            g_hash_table_insert(compat->gpus, g_strdup(plain),
                                g_array_new(FALSE, FALSE, sizeof(int)));
            g_ptr_array_insert(compat->gpu_names, (int)compat->gpu_names->len - 1, g_strdup(*name));
        }
        add_sorted(g_hash_table_lookup(compat->gpus, plain), arch.sm);
    }
    return true;
}

static bool read_compression(Compat *compat, const Node *key, const Node *value, GError **error)
{
    g_autofree char *driver = NULL;

    if (!node_is_blank(value) && !read_dotted(value, &driver, error)) {
        return false;
    }
    g_hash_table_insert(compat->compression, g_strdup(key->text), g_steal_pointer(&driver));
    return true;
}

static bool read_ptx_isa(Compat *compat, const Node *key, const Node *value, GError **error)
{
    g_autofree char *cuda = NULL;
    g_autofree char *isa = NULL;

    if (!axis_read(AXIS_CUDA, key, NULL, &cuda, error) || !node_check_text(value, error) ||
        !read_dotted(value, &isa, error)) {
        return false;
    }
    g_hash_table_insert(compat->ptx_isa, g_steal_pointer(&cuda), g_steal_pointer(&isa));
    return true;
}

/* `gcc` is allowed and ignored: the toolkit itself says which compilers it accepts. */
static bool read_cuda(Compat *compat, const Node *key, const Node *map, GError **error)
{
    g_autoptr(CudaRelease) cuda = g_new0(CudaRelease, 1);
    const Node *targets = node_get(map, "targets");

    if (!axis_read(AXIS_CUDA, key, NULL, &cuda->version, error) ||
        !node_check_map(
            map,
            KEYS("targets", "gcc", "sass-driver", "sass-driver-windows", "ptx-driver", "redistrib"),
            error) ||
        !require(map, key, KEYS("targets", "sass-driver", "ptx-driver"), error) ||
        !read_dotted(node_get(map, "sass-driver"), &cuda->sass_driver, error) ||
        !read_dotted(node_get(map, "sass-driver"), &cuda->sass_driver_windows, error) ||
        !read_dotted(node_get(map, "sass-driver-windows"), &cuda->sass_driver_windows, error) ||
        !read_dotted(node_get(map, "ptx-driver"), &cuda->ptx_driver, error) ||
        !read_dotted(node_get(map, "redistrib"), &cuda->redistrib, error)) {
        return false;
    }
    cuda->targets = g_new0(char *, node_count(targets) + 1);
    for (guint i = 0; i < node_count(targets); i++) {
        Arch arch;
        if (!read_target(node_item(targets, i), &arch, error)) {
            return false;
        }
        cuda->targets[i] = arch_number(arch);
    }
    insert_release(compat->cuda, g_steal_pointer(&cuda));
    return true;
}

static bool read_variants(TorchRelease *torch, const Node *map, const char *os, GError **error)
{
    g_auto(GStrv) versions = NULL;
    g_auto(GStrv) on_pypi = NULL;
    g_auto(GStrv) old_abi = NULL;
    const Node *old = node_get(map, "old-abi");

    if (!read_values(AXIS_CUDA, node_get(node_get(map, "cuda"), os), &versions, error) ||
        !read_values(AXIS_CUDA, node_get(node_get(map, "pypi"), os), &on_pypi, error) ||
        !read_values(AXIS_CUDA, node_pairs(old) ? node_get(old, os) : old, &old_abi, error)) {
        return false;
    }
    for (char **cuda = versions; *cuda; cuda++) {
        const Node *lowest = node_get(node_get(map, "lowest-sm"), *cuda);
        Arch arch = {0};
        if (lowest && !read_target(lowest, &arch, error)) {
            return false;
        }
        TorchVariant *variant = g_new0(TorchVariant, 1);
        variant->os = g_strdup(os);
        variant->cuda = g_strdup(*cuda);
        variant->on_pypi = g_strv_contains((const char *const *)on_pypi, *cuda);
        variant->cxx11_abi = !g_strv_contains((const char *const *)old_abi, *cuda);
        if (!platform_named(os).windows) {
            variant->glibc = g_strdup(variant->cxx11_abi ? "2.28" : "2.17");
        }
        variant->lowest_sm = arch.sm;
        g_ptr_array_add(torch->variants, variant);
    }
    return true;
}

static bool read_torch(Compat *compat, const Node *key, const Node *map, GError **error)
{
    g_autoptr(TorchRelease) torch = g_new0(TorchRelease, 1);

    torch->variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    if (!axis_read(AXIS_TORCH, key, NULL, &torch->version, error) ||
        !node_check_map(map,
                        KEYS("python", "linux-only-python", "index-only-python", "cuda", "pypi",
                             "old-abi", "lowest-sm"),
                        error) ||
        !require(map, key, KEYS("python", "cuda"), error) ||
        !node_check_map(node_get(map, "cuda"), axis_systems, error) ||
        !node_check_map(node_get(map, "pypi"), axis_systems, error) ||
        (node_pairs(node_get(map, "old-abi")) &&
         !node_check_map(node_get(map, "old-abi"), axis_systems, error)) ||
        !node_check_map(node_get(map, "lowest-sm"), NULL, error) ||
        !read_values(AXIS_PYTHON, node_get(map, "python"), &torch->python, error) ||
        !read_values(AXIS_PYTHON, node_get(map, "linux-only-python"), &torch->linux_only_python,
                     error) ||
        !read_values(AXIS_PYTHON, node_get(map, "index-only-python"), &torch->index_only_python,
                     error)) {
        return false;
    }
    for (const char *const *os = axis_systems; *os; os++) {
        if (!read_variants(torch, map, *os, error)) {
            return false;
        }
    }
    insert_release(compat->torch, g_steal_pointer(&torch));
    return true;
}

typedef bool EntryReader(Compat *compat, const Node *key, const Node *value, GError **error);

static bool read_section(Compat *compat, const Node *section, EntryReader *read, GError **error)
{
    enum {
        MOST_ENTRIES = 200
    };

    if (node_pairs(section) > MOST_ENTRIES) {
        return node_fail(section, error, "more entries than the limit of %d", MOST_ENTRIES);
    }
    for (guint i = 0; i < node_pairs(section); i++) {
        if (!read(compat, node_key(section, i), node_value(section, i), error)) {
            return false;
        }
    }
    return node_check_map(section, NULL, error);
}

static bool read_document(Compat *compat, const Document *document, bool built_in, GError **error)
{
    const Node *root = document->root;
    g_autofree char *format = NULL;

    return node_read_matching(node_get(root, "format"), "1",
                              "a format that this wheelmatrix reads; upgrade it", &format, error) &&
           node_check_map(root,
                          KEYS("format", "gpus", "compression-drivers", "ptx-isa", "cuda",
                               "cxx20-from-torch", "stable-abi-from-torch", "torch",
                               built_in ? "jetson-targets" : NULL),
                          error) &&
           read_dotted(node_get(root, "cxx20-from-torch"), &compat->cxx20_from_torch, error) &&
           read_dotted(node_get(root, "stable-abi-from-torch"), &compat->stable_abi_from_torch,
                       error) &&
           read_section(compat, node_get(root, "ptx-isa"), read_ptx_isa, error) &&
           read_section(compat, node_get(root, "gpus"), read_gpu, error) &&
           read_section(compat, node_get(root, "compression-drivers"), read_compression, error) &&
           read_section(compat, node_get(root, "cuda"), read_cuda, error) &&
           read_section(compat, node_get(root, "torch"), read_torch, error);
}

static bool extend(Compat *compat, const char *path, GError **error)
{
    if (!path || !*path) {
        return true;
    }
    g_autoptr(Document) document = document_load(path, error);
    return document && read_document(compat, document, false, error);
}

static Compat *compat_new(void)
{
    Compat *compat = g_new0(Compat, 1);

    compat->gpus =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    compat->known_as = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    compat->gpu_names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(compat->gpu_names, NULL);
    compat->sms = g_array_new(FALSE, FALSE, sizeof(int));
    compat->gpu_noise = gpu_noise_new();
    compat->compression = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    compat->ptx_isa = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    compat->cuda = g_ptr_array_new_with_free_func((GDestroyNotify)cuda_free);
    compat->torch = g_ptr_array_new_with_free_func((GDestroyNotify)torch_free);
    return compat;
}

static Document *parse_built_in(GError **error)
{
    const char *text = asset_text("compat/compatibility.yml");

    return document_parse("compatibility.yml", text, strlen(text), error);
}

bool compat_is_jetson(int sm)
{
    static GStrv targets;
    char number[16];

    if (g_once_init_enter(&targets)) {
        g_autoptr(Document) built_in = parse_built_in(NULL);
        GStrv listed = NULL;
        node_read_list(node_get(built_in->root, "jetson-targets"), &listed, NULL);
        g_once_init_leave(&targets, listed);
    }
    g_snprintf(number, sizeof number, "%d", sm);
    return g_strv_contains((const char *const *)targets, number);
}

Compat *compat_load(const char *extra, GError **error)
{
    g_autoptr(Compat) compat = compat_new();
    g_autoptr(Document) built_in = parse_built_in(error);
    g_autofree char *configured =
        g_build_filename(g_get_user_config_dir(), "wheelmatrix", "compatibility.yml", NULL);

    bool ok =
        built_in && read_document(compat, built_in, true, error) &&
        extend(compat, g_file_test(configured, G_FILE_TEST_EXISTS) ? configured : NULL, error) &&
        extend(compat, g_getenv("WHEELMATRIX_COMPATIBILITY"), error) &&
        extend(compat, extra, error);
    return ok ? g_steal_pointer(&compat) : NULL;
}

void compat_free(Compat *compat)
{
    g_hash_table_unref(compat->gpus);
    g_hash_table_unref(compat->known_as);
    g_ptr_array_unref(compat->gpu_names);
    g_array_unref(compat->sms);
    g_regex_unref(compat->gpu_noise);
    g_hash_table_unref(compat->compression);
    g_hash_table_unref(compat->ptx_isa);
    g_free(compat->cxx20_from_torch);
    g_free(compat->stable_abi_from_torch);
    g_ptr_array_unref(compat->cuda);
    g_ptr_array_unref(compat->torch);
    g_free(compat);
}
