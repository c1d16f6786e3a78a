#include "wheel/inventory.h"

#include "base/files.h"
#include "os/fs.h"
#include "os/machine.h"

#define WORKER_LIMIT 4
/* Small enough to stay in the CPU's cache from inflation to hashing to writing. */
#define BLOCK_SIZE ((size_t)1 << 18)

typedef struct {
    const char *wheel;
    ReadDepth depth;
    GPtrArray *queue; /* Member, the largest first */
    gint next;        /* atomic */
} Survey;

/* Leaves a copy in *copy when the member may be a library. */
static bool unpack(const ZipFile *zip, guint index, Digest *sha256, FILE **copy, GError **error)
{
    g_autoptr(ZipStream) stream = zip_stream_open(zip, index, error);
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    gint64 offset = 0;
    gssize size = -1;

    while (stream && (size = zip_stream_read(stream, block, BLOCK_SIZE, error)) > 0) {
        if (offset == 0 && library_has_magic(block, size)) {
            *copy = os_temporary_file(error);
            if (!*copy) {
                return false;
            }
        }
        if (*copy && !os_write_at(*copy, block, size, offset)) {
            return fail_errno(error, "unpack a library into", g_get_tmp_dir());
        }
        hasher_add(hasher, block, size);
        offset += size;
    }
    *sha256 = hasher_finish(hasher);
    return size == 0;
}

/* Returns its GError, if any. */
static void *work(void *data)
{
    Survey *survey = data;
    GError *error = NULL;
    g_autoptr(ZipFile) zip = zipfile_open(survey->wheel, &error);
    guint next;

    while (!error && (next = g_atomic_int_add(&survey->next, 1)) < survey->queue->len) {
        Member *member = survey->queue->pdata[next];
        g_autoptr(FILE) copy = NULL;
        if (unpack(zip, member->index, &member->sha256, &copy, &error) && copy) {
            member->library = library_read(copy, member->entry.name, survey->depth);
        }
    }
    return error;
}

static int larger_first(const void *a, const void *b)
{
    guint64 left = (*(Member *const *)a)->entry.size;
    guint64 right = (*(Member *const *)b)->entry.size;

    return (left < right) - (left > right);
}

static bool survey_members(const Inventory *inventory, ReadDepth depth, GError **error)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    Survey survey = {zipfile_path(inventory->zip), depth, queue, 0};
    GThread *workers[WORKER_LIMIT];
    int cores = os_available_cores("/");
    int count = CLAMP(cores, 1, WORKER_LIMIT);
    bool ok = true;

    for (guint i = 0; i < inventory->members->len; i++) {
        g_ptr_array_add(queue, &g_array_index(inventory->members, Member, i));
    }
    g_ptr_array_sort(queue, larger_first);
    for (int i = 0; i < count; i++) {
        workers[i] = g_thread_new("inventory", work, &survey);
    }
    for (int i = 0; i < count; i++) {
        g_autoptr(GError) problem = g_thread_join(workers[i]);
        if (problem && ok) {
            g_propagate_error(error, g_steal_pointer(&problem));
            ok = false;
        }
    }
    return ok;
}

static void member_clear(void *data)
{
    g_clear_pointer(&((Member *)data)->library, library_free);
}

Inventory *inventory_take(const char *wheel, ReadDepth depth, GError **error)
{
    ZipFile *zip = zipfile_open(wheel, error);

    if (!zip) {
        return NULL;
    }
    g_autoptr(Inventory) inventory = g_new(Inventory, 1);
    *inventory = (Inventory){zip, g_array_new(FALSE, FALSE, sizeof(Member)), g_ptr_array_new()};
    g_array_set_clear_func(inventory->members, member_clear);
    for (guint i = 0; i < zipfile_count(zip); i++) {
        Member member = {.entry = zipfile_entry(zip, i), .index = i};
        if (!g_str_has_suffix(member.entry.name, "/")) {
            g_array_append_val(inventory->members, member);
        }
    }
    if (!survey_members(inventory, depth, error)) {
        return NULL;
    }
    for (guint i = 0; i < inventory->members->len; i++) {
        Library *library = g_array_index(inventory->members, Member, i).library;
        if (library && library->loadable) {
            g_ptr_array_add(inventory->libraries, library);
        }
    }
    return g_steal_pointer(&inventory);
}

void inventory_free(Inventory *inventory)
{
    g_ptr_array_unref(inventory->libraries);
    g_array_unref(inventory->members);
    zipfile_free(inventory->zip);
    g_free(inventory);
}

FILE *inventory_extract(const Inventory *inventory, const Member *member, GError **error)
{
    g_autoptr(FILE) copy = NULL;
    Digest sha256;

    return unpack(inventory->zip, member->index, &sha256, &copy, error) ? g_steal_pointer(&copy)
                                                                        : NULL;
}

Targets *inventory_targets(const Inventory *inventory)
{
    Targets *targets = targets_new();

    for (guint i = 0; i < inventory->libraries->len; i++) {
        const Library *library = inventory->libraries->pdata[i];
        device_code_add_targets(library->device, targets);
    }
    return targets;
}
