#include "index/channels.h"

#include "compat/pep440.h"

static void listing_free(void *data)
{
    g_ptr_array_unref(((Listing *)data)->wheels);
    g_free(data);
}

static Listing *listing_new(const char *channel, const char *project)
{
    Listing *listing = g_new(Listing, 1);

    *listing = (Listing){channel, project, g_ptr_array_new()};
    return listing;
}

static const BuiltWheel *first_of(const Listing *listing)
{
    return listing->wheels->pdata[0];
}

/* The channel's last part, or NULL. */
static const char *sm_set(const char *channel)
{
    return strstr(channel, "/sm");
}

static bool suits(const BuiltWheel *wheel, const IndexChannel *channel)
{
    const char *set = sm_set(wheel->channel);

    if (!g_str_equal(wheel->cuda, channel->cuda) ||
        (set && g_strcmp0(set, sm_set(channel->name)) != 0)) {
        return false;
    }
    if (!wheel->torch || !channel->torch) {
        return !wheel->torch;
    }
    return g_str_equal(wheel->torch, channel->torch) ||
           (wheel->needs->torch_or_later && version_compare(wheel->torch, channel->torch) < 0);
}

/* Of two that suit a channel. */
static bool is_nearer(const BuiltWheel *wheel, const BuiltWheel *other)
{
    int order = wheel->torch && other->torch ? version_compare(wheel->torch, other->torch)
                                             : (wheel->torch != NULL) - (other->torch != NULL);

    return order ? order > 0 : sm_set(wheel->channel) && !sm_set(other->channel);
}

/* Adds to `guests`, by project, the wheels that `home` holds and that suit the channel. */
static void invite(GHashTable *guests, const Listing *home, const IndexChannel *channel)
{
    const Listing *rival = g_hash_table_lookup(guests, home->project);
    Listing *listing = NULL;

    for (guint i = 0; i < home->wheels->len; i++) {
        BuiltWheel *wheel = home->wheels->pdata[i];
        if (g_str_equal(wheel->channel, home->channel) && suits(wheel, channel) &&
            (!rival || is_nearer(wheel, first_of(rival)))) {
            listing = listing ? listing : listing_new(channel->name, home->project);
            g_ptr_array_add(listing->wheels, wheel);
        }
    }
    if (listing) {
        g_hash_table_insert(guests, (char *)home->project, listing);
    }
}

typedef struct {
    GPtrArray *listings;   /* the channels' own come first */
    guint own;             /* how many those are */
    GHashTable *by_folder; /* those */
    GHashTable *by_name;   /* each IndexChannel */
} Channels;

static void add_own(Channels *channels, const IndexChannel *channel, BuiltWheel *wheel)
{
    g_autofree char *folder = g_strjoin("/", channel->name, wheel->project, NULL);
    Listing *listing = g_hash_table_lookup(channels->by_folder, folder);

    if (!listing) {
        listing = listing_new(channel->name, wheel->project);
        g_ptr_array_add(channels->listings, listing);
        g_hash_table_insert(channels->by_folder, g_steal_pointer(&folder), listing);
        g_hash_table_insert(channels->by_name, (char *)channel->name,
                            g_memdup2(channel, sizeof *channel));
        channels->own++;
    }
    g_ptr_array_add(listing->wheels, wheel);
}

static void add_guests(Channels *channels, const IndexChannel *channel)
{
    g_autoptr(GHashTable) guests =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, listing_free);

    for (guint i = 0; i < channels->own; i++) {
        const Listing *home = channels->listings->pdata[i];
        g_autofree char *folder = g_strjoin("/", channel->name, home->project, NULL);
        if (!g_hash_table_contains(channels->by_folder, folder) &&
            !g_hash_table_contains(channels->by_name, folder)) {
            invite(guests, home, channel);
        }
    }
    GHashTableIter each;
    void *listing;
    for (g_hash_table_iter_init(&each, guests); g_hash_table_iter_next(&each, NULL, &listing);) {
        g_ptr_array_add(channels->listings, listing);
        g_hash_table_iter_steal(&each);
    }
}

static int compare_listings(const void *a, const void *b)
{
    const Listing *left = *(Listing *const *)a;
    const Listing *right = *(Listing *const *)b;
    int order = strcmp(left->channel, right->channel);

    return order ? order : strcmp(left->project, right->project);
}

GPtrArray *channels_list(const GPtrArray *wheels)
{
    g_autoptr(GHashTable) by_folder = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Channels channels = {g_ptr_array_new_with_free_func(listing_free), 0, by_folder, by_name};
    GHashTableIter each;
    void *channel;

    for (guint i = 0; i < wheels->len; i++) {
        g_autoptr(GArray) own = built_wheel_channels(wheels->pdata[i]);
        for (guint j = 0; j < own->len; j++) {
            add_own(&channels, &g_array_index(own, IndexChannel, j), wheels->pdata[i]);
        }
    }
    for (g_hash_table_iter_init(&each, by_name); g_hash_table_iter_next(&each, NULL, &channel);) {
        add_guests(&channels, channel);
    }
    g_ptr_array_sort(channels.listings, compare_listings);
    return channels.listings;
}
