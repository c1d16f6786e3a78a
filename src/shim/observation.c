#include "shim/observation.h"

#include "base/text.h"
#include "base/words.h"
#include "io/files.h"
#include "os/fs.h"
#include "protocol/fingerprint.h"
#include "shim/build_folder.h"
#include "shim/cell_folder.h"
#include "shim/source_text.h"

/* The first time that a name was used. */
typedef struct {
    Input input;
    OsFileStamp stamp;
    bool written;
    bool moved; /* it was something else when the name was used again */
} Sight;

struct Observation {
    const ShimConfig *config;
    Venue venue;
    CellFolder *cell;
    GPtrArray *sights;
    GHashTable *by_name;
    GHashTable *folders; /* those known to exist */
    GString *taken;      /* INPUT_TOOK */
    GString *links;      /* INPUT_LINK */
    bool assembling, beyond_text;
};

void observed_clear(Observed *observed)
{
    if (observed->inputs) {
        g_string_free(observed->inputs, TRUE);
    }
    g_free(observed->stray);
    *observed = (Observed){0};
}

static void sight_free(void *data)
{
    Sight *sight = data;

    g_free((char *)sight->input.name);
    g_free(sight);
}

Observation *observation_new(const ShimConfig *config, Venue venue)
{
    Observation observation = {config,
                               venue,
                               cell_folder_new(config),
                               g_ptr_array_new_with_free_func(sight_free),
                               g_hash_table_new(g_str_hash, g_str_equal),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_string_new(NULL),
                               .links = g_string_new(NULL)};

    return g_memdup2(&observation, sizeof observation);
}

void observation_free(Observation *observation)
{
    cell_folder_free(observation->cell);
    g_hash_table_unref(observation->by_name);
    g_hash_table_unref(observation->folders);
    g_ptr_array_unref(observation->sights);
    g_string_free(observation->taken, TRUE);
    g_string_free(observation->links, TRUE);
    g_free(observation);
}

static char *real_path(const Observation *observation, const char *name)
{
    return roots_resolve(observation->config->files.roots, name);
}

/* Whether a name is one that the step folder and the caller's folder would both give a meaning. */
static bool is_local(const char *name)
{
    return g_str_has_prefix(name, "./");
}

static char *in_step_folder(const Observation *observation, const char *name)
{
    return g_build_filename(observation->venue.step_folder, name, NULL);
}

static char *name_in_step_folder(const Observation *observation, const char *path)
{
    while (is_local(path)) {
        path += 2;
    }
    g_autofree char *real = real_path(observation, path);
    return real ? g_strdup(path) : g_strconcat("./", path, NULL);
}

/* The stable name, or NULL for what is no file of anybody's. */
static char *name_of(const Observation *observation, const char *folder, const char *path)
{
    const Venue *venue = &observation->venue;
    g_autofree char *whole = folder ? g_build_filename(folder, path, NULL) : g_strdup(path);
    const char *aliased = venue->alias ? path_below(whole, venue->alias) : NULL;
    const char *current = path_below(whole, os_current_folder_alias());
    const char *below =
        venue->step_folder ? current ?: path_below(whole, venue->step_folder) : NULL;

    if (below) {
        return name_in_step_folder(observation, below);
    }
    if (aliased) {
        g_autofree char *real = real_path(observation, aliased);
        return real ? g_strdup(aliased) : NULL;
    }
    if (current) {
        return shim_config_stable(observation->config, current);
    }
    bool shared_memory = path_below(whole, "/dev/shm") != NULL;
    if (path_below(whole, "/proc") || path_below(whole, "/sys") ||
        (path_below(whole, "/dev") && !shared_memory)) {
        return NULL;
    }
    return roots_stable(observation->config->files.roots, whole);
}

/* Cuts a name at its first missing folder, since that answers for thousands of headers. */
static void cut_at_absent(Observation *observation, char *name)
{
    for (char *slash = strchr(name + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!g_hash_table_contains(observation->folders, name)) {
            const Sight *known = g_hash_table_lookup(observation->by_name, name);
            if ((known && known->input.kind == INPUT_ABSENT && !known->written) ||
                (!g_str_equal(name, ".") &&
                 input_observe(&observation->config->files, INPUT_PRESENT, name).kind ==
                     INPUT_ABSENT)) {
                return;
            }
            g_hash_table_add(observation->folders, g_strdup(name));
        }
        *slash = '/';
    }
}

static Sight *sight_of(Observation *observation, const char *name)
{
    Sight *sight = g_hash_table_lookup(observation->by_name, name);

    if (!sight) {
        sight = g_new0(Sight, 1);
        sight->input.name = g_strdup(name);
        g_ptr_array_add(observation->sights, sight);
        g_hash_table_insert(observation->by_name, (char *)sight->input.name, sight);
    }
    return sight;
}

/* Machine code that has appeared during this build must have come from the shim too. */
static void note_taken(Observation *observation, const Sight *sight, const char *path)
{
    g_autofree char *outside = cell_folder_way_out(observation->cell, sight->input.name);

    if (!outside || sight->stamp.changed > observation->config->began) {
        fingerprint_file(observation->taken, INPUT_TOOK, path, sight->input.name);
    }
}

static void look_at(Observation *observation, OsTouch how, char *name)
{
    g_autofree char *path = real_path(observation, name);
    OsFileStamp stamp = {0};
    bool is_file = os_file_edit_stamp(path, &stamp);
    bool exists = is_file || g_file_test(path, G_FILE_TEST_EXISTS);
    bool is_folder = exists && !is_file && path_is_folder(path);
    InputKind kind = how == OS_TOUCH_LOOK  ? INPUT_PRESENT
                     : is_folder           ? INPUT_LISTING
                     : how == OS_TOUCH_RUN ? INPUT_PROGRAM
                                           : INPUT_FILE;

    /* A folder counts by what is read in it. */
    if (is_folder && kind == INPUT_PRESENT) {
        return;
    }
    Input input = exists ? input_observe(&observation->config->files, kind, name)
                         : (Input){INPUT_ABSENT, .name = name};
    if (input.kind == INPUT_ABSENT) {
        cut_at_absent(observation, name);
    }
    Sight *sight = sight_of(observation, name);
    if (!sight->input.kind || (sight->input.kind == INPUT_PRESENT && input.kind != INPUT_ABSENT)) {
        input.name = sight->input.name;
        *sight = (Sight){input, stamp, sight->written, sight->moved};
        if (input.kind == INPUT_FILE) {
            note_taken(observation, sight, path);
        }
    }
}

/* What earlier steps have left in the step folder is in the step's key. */
static bool is_steps_own(const Observation *observation, const char *name)
{
    g_autofree char *path = is_local(name) && !g_str_has_prefix(name, "./..")
                                ? in_step_folder(observation, name)
                                : NULL;

    return path && file_size(path) >= 0;
}

/* The time stamp shows a file that was changed and changed back, and the digest one that changed
 * within a tick of the clock. */
static bool has_changed(const Observation *observation, const Sight *sight)
{
    g_autofree char *path = real_path(observation, sight->input.name);
    g_autofree char *change = input_check(&observation->config->files, &sight->input);
    bool was_read = sight->input.kind == INPUT_FILE || sight->input.kind == INPUT_PROGRAM;
    OsFileStamp now = {0};

    return change || (was_read && (!os_file_edit_stamp(path, &now) ||
                                   memcmp(&now, &sight->stamp, sizeof now) != 0));
}

/* gcc opens a system header by its real path, which hides the links that led there. Steps are told
 * not to. */
static void note_link(Observation *observation, const char *name)
{
    g_autofree char *path = observation->venue.step_folder ? NULL : real_path(observation, name);

    if (path && os_is_link(path)) {
        g_autoptr(GString) line = g_string_new(NULL);
        inputs_add(line, input_observe(&observation->config->files, INPUT_LINK, name));
        if (!strstr(observation->links->str, line->str)) {
            g_string_append(observation->links, line->str);
        }
    }
}

static void note_use(Observation *observation, OsTouch how, char *name)
{
    Sight *known = g_hash_table_lookup(observation->by_name, name);

    if (known && !known->written) {
        known->moved |= has_changed(observation, known);
    }
    if (how == OS_TOUCH_WRITE) {
        sight_of(observation, name)->written = true;
    } else if ((!known || (!known->written && known->input.kind == INPUT_PRESENT)) &&
               !is_steps_own(observation, name)) {
        look_at(observation, how, name);
    }
}

/* The assembler begins its search for a file in the current folder. */
static void note_beyond_text(Observation *observation, OsTouch how, const char *name)
{
    if (how == OS_TOUCH_RUN) {
        observation->assembling |= g_str_has_suffix(name, "/as") || g_str_has_suffix(name, "-as");
    } else if (!observation->assembling) {
        observation->beyond_text |= how != OS_TOUCH_LOOK && strstr(name, ".gch");
    } else if (observation->venue.step_folder && how != OS_TOUCH_WRITE) {
        const Sight *known = g_hash_table_lookup(observation->by_name, name);
        observation->beyond_text |=
            is_local(name) ? !(known && known->written) && !is_steps_own(observation, name) &&
                                 !words_contain(observation->venue.outputs, name + 2)
                           : build_folder_holds(name);
    }
}

static void touched(void *data, OsTouch how, const char *folder, const char *path)
{
    g_autofree char *name = name_of(data, folder, path);

    if (name && how == OS_TOUCH_LINK) {
        note_link(data, name);
    } else if (name) {
        note_beyond_text(data, how, name);
        note_use(data, how, name);
    }
}

OsWatcher observation_watcher(Observation *observation)
{
    return observation->config->can_watch ? (OsWatcher){touched, observation} : (OsWatcher){0};
}

static void note_stray(Observed *observed, const char *name)
{
    if (!observed->stray) {
        observed->stray = g_strdup(is_local(name) ? name + 2 : name);
    }
}

static void conclude_written(const Observation *observation, const char *name, Observed *observed)
{
    g_autofree char *path =
        is_local(name) ? in_step_folder(observation, name) : real_path(observation, name);

    if (is_local(name) && file_size(path) >= 0 &&
        !words_contain(observation->venue.outputs, name + 2)) {
        note_stray(observed, name);
    }
    fingerprint_file(observed->inputs, INPUT_MADE, path, name);
}

static void conclude_used(Observation *observation, const Sight *sight, Observed *observed)
{
    const char *name = sight->input.name;

    /* The caller's folder may have a "cuda" or a "source" of its own. */
    if (observation->venue.step_folder && !g_path_is_absolute(name) && path_is_file(name)) {
        note_stray(observed, name);
    }
    if (is_local(name) && sight->input.kind == INPUT_LISTING) {
        note_stray(observed, name);
    }
    if (sight->moved || has_changed(observation, sight)) {
        g_autofree char *outside = cell_folder_way_out(observation->cell, name);
        observed->exact = false;
        if (outside) {
            inputs_add_unseen(observed->inputs, "%s changed while it was in use", outside);
        }
    }
    inputs_add(observed->inputs, sight->input);
}

static void conclude_links(const Observation *observation, GString *inputs)
{
    g_autofree char *change = inputs_check(&observation->config->files, observation->links->str);

    if (change) {
        inputs_add_unseen(inputs, "%s while it was in use", change);
    }
    g_string_append(inputs, observation->links->str);
}

Observed observation_conclude(Observation *observation, const OsExit *end)
{
    Observed observed = {g_string_new(observation->taken->str), end->watched, NULL,
                         observation->assembling && !observation->beyond_text};

    if (!end->watched && !observation->config->whole) {
        inputs_add_unseen(
            observed.inputs, "%s",
            observation->config->can_watch
                ? "a compiler ran a program that cannot be watched, such as a 32-bit one"
                : "the compilers could not be watched, for which ptrace must be allowed");
    }
    for (guint i = 0; i < observation->sights->len; i++) {
        const Sight *sight = observation->sights->pdata[i];
        if (sight->written) {
            conclude_written(observation, sight->input.name, &observed);
        } else {
            conclude_used(observation, sight, &observed);
        }
    }
    conclude_links(observation, observed.inputs);
    return observed;
}

static const char *clock_macro_in(const ShimConfig *config, const char *name)
{
    bool fixed = g_getenv("SOURCE_DATE_EPOCH") != NULL;
    g_autofree char *text = source_text_read_whole(config, name);

    for (const char *const *macro = ARGV("__TIMESTAMP__", fixed ? NULL : "__DATE__", "__TIME__");
         *macro; macro++) {
        if (strstr(text, *macro)) {
            return *macro;
        }
    }
    return NULL;
}

void observation_note_clock(const ShimConfig *config, GString *inputs)
{
    g_auto(InputReader) reader = {.rest = inputs->str};

    while (inputs_next(&reader)) {
        const char *macro =
            reader.input.kind == INPUT_FILE ? clock_macro_in(config, reader.input.name) : NULL;
        if (macro) {
            inputs_add_unseen(inputs, "%s uses %s", reader.input.name, macro);
            return;
        }
    }
}
