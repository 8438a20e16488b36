#include "collector/host/patch/cache.h"

#include "collector/protocol/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define FOLDER_LIMIT (G_GINT64_CONSTANT(2) << 30)

// So many bytes at least count for an entry, which bounds their number too.
enum { SMALLEST_ENTRY = 256 << 10 };

typedef struct {
    XXH128_hash_t key, checksum;
} Header;

typedef struct {
    gint64 used, size;
    char *name;
} Listed;

// Any change to Ticktree may change its plans.
static XXH128_hash_t hash_key(const char *key) {
    struct stat own = {0};
    (void)stat("/proc/self/exe", &own);
    g_autofree char *text =
        g_strdup_printf("%ju %jd %jd.%ld %s", (uintmax_t)own.st_ino, (intmax_t)own.st_size,
                        (intmax_t)own.st_ctim.tv_sec, own.st_ctim.tv_nsec, key);
    return XXH3_128bits(text, strlen(text));
}

static char *name_of(XXH128_hash_t key) {
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x" TT_PLAN_SUFFIX,
                           key.high64, key.low64);
}

// Entries hold code that programs will run, so nobody else may be able to write one.
static gboolean is_private(const struct stat *file) {
    return file->st_uid == geteuid() && !(file->st_mode & (S_IRWXG | S_IRWXO));
}

// Under sudo the home folder may be another user's, who could not remove what root put there.
static gboolean may_create(const char *path) {
    struct stat status;
    g_autofree char *existing = g_strdup(path);
    while (stat(existing, &status) != 0) {
        g_autofree char *missing = g_steal_pointer(&existing);
        if (errno != ENOENT)
            return FALSE;
        existing = g_path_get_dirname(missing);
    }
    return status.st_uid == geteuid() || status.st_mode & S_ISVTX;
}

static char *folder_path(void) {
    return g_build_filename(g_get_user_cache_dir(), "ticktree", "plans", NULL);
}

// -1 if there is none that is fit for use.
static int open_folder(gboolean create) {
    g_autofree char *path = folder_path();
    if (!g_path_is_absolute(path))
        return -1;
    if (create && may_create(path))
        g_mkdir_with_parents(path, 0700);
    struct stat status;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0 && fstat(folder, &status) == 0 && is_private(&status))
        return folder;
    g_debug("The cache “%s” is not used: it is missing, or not private", path);
    close(folder);
    return -1;
}

// Takes `descriptor`.
static TtCacheEntry *map_entry(int descriptor, int flags) {
    struct stat file;
    const guint8 *start = descriptor >= 0 && fstat(descriptor, &file) == 0 && is_private(&file) &&
                                  file.st_size > TT_PLAN_FILE_OFFSET
                              ? mmap(NULL, file.st_size, PROT_READ, flags, descriptor, 0)
                              : MAP_FAILED;
    if (start == MAP_FAILED) {
        close(descriptor);
        return NULL;
    }
    madvise((void *)start, file.st_size, MADV_DONTFORK);
    TtCacheEntry entry = {descriptor, start + TT_PLAN_FILE_OFFSET,
                          file.st_size - TT_PLAN_FILE_OFFSET};
    return g_memdup2(&entry, sizeof entry);
}

void tt_cache_entry_close(TtCacheEntry *entry) {
    if (entry->descriptor >= 0)
        close(entry->descriptor);
    entry->descriptor = -1;
}

void tt_cache_entry_free(TtCacheEntry *entry) {
    munmap((void *)(entry->bytes - TT_PLAN_FILE_OFFSET), entry->size + TT_PLAN_FILE_OFFSET);
    tt_cache_entry_close(entry);
    g_free(entry);
}

TtCacheEntry *tt_cache_load(const char *key) {
    int folder = open_folder(FALSE);
    if (folder < 0)
        return NULL;
    XXH128_hash_t hash = hash_key(key);
    g_autofree char *name = name_of(hash);
    g_autoptr(TtCacheEntry) entry =
        map_entry(openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK),
                  MAP_SHARED | MAP_POPULATE);
    close(folder);
    if (!entry)
        return NULL;
    const Header *header = (const Header *)(entry->bytes - TT_PLAN_FILE_OFFSET);
    if (!XXH128_isEqual(header->key, hash) ||
        !XXH128_isEqual(header->checksum, XXH3_128bits(entry->bytes, entry->size))) {
        g_debug("The cache entry %s is damaged", name);
        return NULL;
    }
    futimens(entry->descriptor, NULL);
    return g_steal_pointer(&entry);
}

static int compare_use(gconstpointer a, gconstpointer b) {
    gint64 first = ((const Listed *)a)->used, second = ((const Listed *)b)->used;
    return (first < second) - (first > second);
}

// An entry that is in use lives on without its name.
static void make_room(int folder, gint64 wanted) {
    g_autofree char *path = folder_path();
    g_autoptr(GDir) names = g_dir_open(path, 0, NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Listed));
    struct stat file;
    for (const char *name; names && (name = g_dir_read_name(names));)
        if (g_str_has_suffix(name, TT_PLAN_SUFFIX) &&
            fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) == 0)
            g_array_append_val(
                rows, ((Listed){file.st_mtime, MAX(file.st_size, SMALLEST_ENTRY), g_strdup(name)}));
    g_array_sort(rows, compare_use);
    for (guint i = 0; i < rows->len; i++) {
        Listed *row = &g_array_index(rows, Listed, i);
        if ((wanted += row->size) > FOLDER_LIMIT)
            unlinkat(folder, row->name, 0);
        g_free(row->name);
    }
}

static gboolean write_at(int descriptor, const void *bytes, gsize size, gsize offset) {
    for (gsize done = 0; done < size;) {
        gssize written = TEMP_FAILURE_RETRY(
            pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (written <= 0)
            return FALSE;
        done += written;
    }
    return TRUE;
}

// Takes `descriptor`.
static TtCacheEntry *write_entry(int descriptor, XXH128_hash_t key, const struct iovec *parts,
                                 guint count) {
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    gboolean written = descriptor >= 0 && fchmod(descriptor, 0600) == 0;
    gsize offset = TT_PLAN_FILE_OFFSET;
    for (const struct iovec *part = parts; written && part < parts + count; part++) {
        XXH3_128bits_update(state, part->iov_base, part->iov_len);
        written = write_at(descriptor, part->iov_base, part->iov_len, offset);
        offset += part->iov_len;
    }
    Header header = {key, XXH3_128bits_digest(state)};
    XXH3_freeState(state);
    if (written && write_at(descriptor, &header, sizeof header, 0))
        return map_entry(descriptor, MAP_SHARED);
    close(descriptor);
    return NULL;
}

// Processes show the name of the descriptor that they open, so this gives one with the entry's own.
static TtCacheEntry *publish(const TtCacheEntry *nameless, int folder, const char *name) {
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", nameless->descriptor);
    unlinkat(folder, name, 0);
    if (linkat(AT_FDCWD, source, folder, name, AT_SYMLINK_FOLLOW) != 0)
        return NULL;
    g_autoptr(TtCacheEntry) named =
        map_entry(openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW), MAP_SHARED);
    struct stat one, other;
    gboolean same = named && fstat(nameless->descriptor, &one) == 0 &&
                    fstat(named->descriptor, &other) == 0 && one.st_ino == other.st_ino;
    return same ? g_steal_pointer(&named) : NULL;
}

// To write past this limit would raise a signal.
static gboolean may_write(gsize size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

TtCacheEntry *tt_cache_entry_new(const void *bytes, gsize size) {
    if (!may_write(TT_PLAN_FILE_OFFSET + size))
        return NULL;
    return write_entry(memfd_create("stubs" TT_PLAN_SUFFIX, MFD_CLOEXEC), (XXH128_hash_t){0},
                       &(struct iovec){(void *)bytes, size}, 1);
}

TtCacheEntry *tt_cache_store(const char *key, const struct iovec *parts, guint count) {
    gint64 size = TT_PLAN_FILE_OFFSET;
    for (guint i = 0; i < count; i++)
        size += (gint64)parts[i].iov_len;
    if (!may_write(size))
        return NULL;
    XXH128_hash_t hash = hash_key(key);
    g_autofree char *name = name_of(hash);
    TtCacheEntry *entry = NULL;
    int folder = size <= FOLDER_LIMIT ? open_folder(TRUE) : -1;
    if (folder >= 0) {
        make_room(folder, MAX(size, SMALLEST_ENTRY));
        g_autoptr(TtCacheEntry) nameless = write_entry(
            openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), hash, parts, count);
        entry = nameless ? publish(nameless, folder, name) : NULL;
        close(folder);
    }
    return entry ? entry : write_entry(memfd_create(name, MFD_CLOEXEC), hash, parts, count);
}
