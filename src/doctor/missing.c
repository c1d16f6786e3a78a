#include "doctor/missing.h"

#include "audit/parts.h"
#include "audit/suppliers.h"
#include "wheel/search_path.h"

#define MOST_MISSING 100

typedef struct {
    const Evidence *evidence;
    const Host *host;
    GHashTable *folders; /* where the wheel's RPATHs lead */
    GHashTable *needers; /* a name -> the list of the libraries that need it */
    GHashTable *strays;  /* a name that the wheel holds, and no RPATH finds -> that Library */
    bool uses_torch;
    bool preloads; /* its Python code loads libraries by their paths */
} Search;

static void search_clear(Search *search)
{
    g_hash_table_unref(search->folders);
    g_hash_table_unref(search->needers);
    g_hash_table_unref(search->strays);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static void missing_free(void *data)
{
    Missing *missing = data;

    g_free(missing->name);
    g_free(missing->supplier);
    g_free(missing->unreached);
    g_free(missing);
}

/* One library's RPATH serves the others too, since a library that is loaded is not sought again. */
static void add_library(const Search *search, Library *library)
{
    g_autoptr(GHashTable) folders = search_path_folders(library);
    GHashTableIter each;
    void *folder;

    g_hash_table_iter_init(&each, folders);
    while (g_hash_table_iter_next(&each, &folder, NULL)) {
        g_hash_table_add(search->folders, g_strdup(folder));
    }
    for (guint i = 0; i < library->rpaths->len; i++) {
        if (g_path_is_absolute(library->rpaths->pdata[i])) {
            g_hash_table_add(search->folders, g_strdup(library->rpaths->pdata[i]));
        }
    }
    for (guint i = 0; i < library->needed->len; i++) {
        GPtrArray *needers = g_hash_table_lookup(search->needers, library->needed->pdata[i]);
        if (!needers) {
            needers = g_ptr_array_new();
            g_hash_table_insert(search->needers, library->needed->pdata[i], needers);
        }
        g_ptr_array_add(needers, library);
    }
}

static void add_strays(const Search *search)
{
    g_autoptr(GArray) all = search_path_unreached(search->evidence->loaded);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < all->len; i++) {
        const Unreached *need = &g_array_index(all, Unreached, i);
        const GPtrArray *needers = g_hash_table_lookup(search->needers, need->needed);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, need->needed)) + 1;
        g_hash_table_insert(counts, (char *)need->needed, GUINT_TO_POINTER(count));
        if (needers && count == needers->len) {
            g_hash_table_insert(search->strays, (char *)need->needed, (Library *)need->held);
        }
    }
}

static bool is_found(const Search *search, const char *name)
{
    Loader *loader = search->host->loader;
    GHashTableIter each;
    void *folder;

    /* The torch and the driver are judged as such. */
    if ((search->uses_torch &&
         (library_name_is_torch(name) || loader_torch_brings(loader, name))) ||
        (search->host->stated_driver && library_name_is_driver(name)) ||
        loader_finds(loader, name)) {
        return true;
    }
    g_hash_table_iter_init(&each, search->folders);
    while (g_hash_table_iter_next(&each, &folder, NULL)) {
        if (loader_folder_holds(loader, folder, name)) {
            return true;
        }
    }
    return false;
}

static bool leads_to_nvidia(const Search *search)
{
    GHashTableIter each;
    void *folder;

    g_hash_table_iter_init(&each, search->folders);
    while (g_hash_table_iter_next(&each, &folder, NULL)) {
        if (g_str_has_prefix(folder, "nvidia/")) {
            return true;
        }
    }
    return false;
}

/* Importing a requirement usually loads its libraries, but NVIDIA's wheels hold no code. */
static bool loads_itself(const char *project)
{
    return !g_str_has_prefix(project, "nvidia-") && !g_str_equal(project, "cuda-toolkit");
}

/* NULL where the library will be found. */
static Missing *seek(const Search *search, const char *name)
{
    Loader *loader = search->host->loader;
    const Library *stray = g_hash_table_lookup(search->strays, name);

    if ((stray && search->preloads) || is_found(search, name)) {
        return NULL;
    }
    const char *holder = stray ? NULL : loader_holder(loader, name);
    g_autofree char *supplier = stray ? NULL : supplier_find(search->evidence->metadata, name);
    bool loaded = search->preloads || (supplier && loads_itself(supplier));
    if (holder && loaded) {
        return NULL;
    }
    Missing *missing = g_new0(Missing, 1);
    missing->name = g_strdup(name);
    missing->unreached = g_strdup(stray ? stray->path : holder);
    if (supplier && !holder && (loaded || leads_to_nvidia(search)) &&
        !(loads_itself(supplier) && loader_has_project(loader, supplier))) {
        missing->supplier = g_steal_pointer(&supplier);
    }
    return missing;
}

/* The libraries that need it, directly or not, as a set. */
static GHashTable *blocked_by(const Search *search, const char *name)
{
    GHashTable *blocked = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names, (char *)name);
    for (guint i = 0; i < names->len; i++) {
        const GPtrArray *needers = g_hash_table_lookup(search->needers, names->pdata[i]);
        for (guint j = 0; needers && j < needers->len; j++) {
            const Library *needer = needers->pdata[j];
            if (g_hash_table_add(blocked, needers->pdata[j])) {
                g_ptr_array_add(names, (char *)library_file_name(needer));
            }
        }
    }
    return blocked;
}

/* The libraries that are not bundled, and what they link, as a set. The rest are plug-ins. */
static GHashTable *linked_parts(const GPtrArray *libraries)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();

    for (guint i = 0; i < libraries->len; i++) {
        if (!part_is_bundled(libraries->pdata[i])) {
            g_ptr_array_add(own, libraries->pdata[i]);
        }
    }
    return parts_reached(libraries, own);
}

/* Bytes do not tell what an import loads. Taken for optional is what neither the kernels, nor half
 * of the modules, need: torchaudio's FFmpeg readers, or CuPy's NCCL module. */
static bool is_essential(const Search *search, const char *name)
{
    const GPtrArray *libraries = search->evidence->loaded;
    g_autoptr(GHashTable) blocked = blocked_by(search, name);
    g_autoptr(GPtrArray) kernels = parts_with_own_kernels(libraries);
    g_autoptr(GHashTable) linked = linked_parts(libraries);
    guint modules = 0;
    guint lost = 0;

    for (guint i = 0; i < kernels->len; i++) {
        if (g_hash_table_contains(blocked, kernels->pdata[i]) &&
            g_hash_table_contains(linked, kernels->pdata[i])) {
            return true;
        }
    }
    for (guint i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        bool module = library_is_extension(library) && !part_is_bundled(library);
        modules += module;
        lost += module && g_hash_table_contains(blocked, library);
    }
    return search->evidence->record || 2 * lost >= modules;
}

/* A requirement that is yet to bring another of the library's needs. What that one requires in turn
 * is not known, and may hold this name. */
static char *companion(const Search *search, const Library *library, const char *name)
{
    for (guint i = 0; !library_name_is_driver(name) && i < MIN(library->outside->len, MOST_MISSING);
         i++) {
        g_autofree char *supplier =
            supplier_find(search->evidence->metadata, library->outside->pdata[i]);
        if (supplier && loads_itself(supplier) &&
            !loader_has_project(search->host->loader, supplier)) {
            return g_steal_pointer(&supplier);
        }
    }
    return NULL;
}

static void seek_needs(const Search *search, const Library *library, GHashTable *sought,
                       GPtrArray *all)
{
    for (guint i = 0; i < library->needed->len && all->len < MOST_MISSING; i++) {
        char *name = library->needed->pdata[i];
        if (!g_hash_table_add(sought, name) || (libraries_provide(search->evidence->loaded, name) &&
                                                !g_hash_table_contains(search->strays, name))) {
            continue;
        }
        Missing *missing = seek(search, name);
        if (missing) {
            missing->needer = library;
            if (!missing->supplier && !missing->unreached) {
                missing->supplier = companion(search, library, name);
            }
            missing->essential = is_essential(search, name);
            g_ptr_array_add(all, missing);
        }
    }
}

static bool every_module_opens(const GPtrArray *libraries, const char *name)
{
    for (guint i = 0; i < libraries->len; i++) {
        const Library *library = libraries->pdata[i];
        if (library->python_imports->len > 0 && !part_is_bundled(library) &&
            !g_ptr_array_find(library->driver_parts, name, NULL)) {
            return false;
        }
    }
    return true;
}

/* Where every module opens a part of the driver, the package is taken to exist for that part. */
static void seek_driver_parts(const Search *search, const Library *library, GHashTable *sought,
                              GPtrArray *all)
{
    for (guint i = 0; i < library->driver_parts->len; i++) {
        char *name = library->driver_parts->pdata[i];
        if (g_hash_table_add(sought, name) && !is_found(search, name)) {
            Missing *missing = g_new(Missing, 1);
            *missing = (Missing){.name = g_strdup(name),
                                 .needer = library,
                                 .opened = true,
                                 .essential = every_module_opens(search->evidence->loaded, name)};
            g_ptr_array_add(all, missing);
        }
    }
}

static bool is_loadable(const Evidence *evidence, const Library *library)
{
    return library->format == LIBRARY_ELF && !library->program &&
           g_str_has_suffix(evidence->os, library->cpu);
}

GPtrArray *missing_find(const Evidence *evidence, const Host *host)
{
    g_auto(Search) search = {
        .evidence = evidence,
        .host = host,
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .needers =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .strays = g_hash_table_new(g_str_hash, g_str_equal),
        .uses_torch = evidence->torch_specifier || evidence_calls_torch(evidence),
        .preloads = evidence_loads_by_path(evidence)};
    g_autoptr(GHashTable) sought = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) opened = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = g_ptr_array_new_with_free_func(missing_free);

    for (guint i = 0; i < evidence->loaded->len; i++) {
        if (is_loadable(evidence, evidence->loaded->pdata[i])) {
            add_library(&search, evidence->loaded->pdata[i]);
        }
    }
    add_strays(&search);
    for (guint i = 0; i < evidence->loaded->len && all->len < MOST_MISSING; i++) {
        if (is_loadable(evidence, evidence->loaded->pdata[i])) {
            seek_needs(&search, evidence->loaded->pdata[i], sought, all);
            seek_driver_parts(&search, evidence->loaded->pdata[i], opened, all);
        }
    }
    return all;
}
