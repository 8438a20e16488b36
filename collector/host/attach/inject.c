#include "collector/host/attach/inject.h"

#include "collector/host/attach/safepoint.h"
#include "collector/host/instrument/freestanding.h"
#include "collector/host/ptrace/remote-call.h"
#include "data/util/error.h"

#include <glib/gi18n.h>
#include <string.h>

enum { LONGEST_MESSAGE = 512 };

typedef struct {
    TtTarget *target;
    TtThreadStopper *stopper;
    guint64 stack; // Its free part ends here.
    gboolean failed;
} Injection;

static guint64 libc_function(const Injection *injection, const char *name) {
    const TtTargetModule *libc = tt_target_libc(injection->target);
    guint64 address;
    return libc && tt_elf_defines(libc->elf, name, &address) ? libc->bias + address : 0;
}

static guint64 put_text(Injection *injection, const char *text) {
    injection->stack -= strlen(text) + 1;
    injection->failed |=
        !tt_stopper_write(injection->stopper, injection->stack, text, strlen(text) + 1);
    return injection->stack;
}

static guint64 call(Injection *injection, guint64 function, guint64 first, guint64 second) {
    TtRemoteCall call = {
        function, {first, second}, injection->stack, libc_function(injection, "__errno_location")};
    guint64 result = 0;
    injection->failed = injection->failed || !function ||
                        !tt_remote_call(injection->stopper,
                                        tt_stopper_thread(injection->stopper, 0), &call, &result);
    return result;
}

// Asking also clears the error, which the program would take for its own.
static void explain_dlopen(Injection *injection, GError **error) {
    char text[LONGEST_MESSAGE] = "";
    guint64 message = call(injection, libc_function(injection, "dlerror"), 0, 0);
    for (gsize i = 0; i + 1 < sizeof text && (i == 0 || text[i - 1]); i++)
        tt_stopper_read(injection->stopper, message + i, &text[i], 1);
    g_autofree char *cause = g_utf8_make_valid(text, -1);
    g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                _("It cannot load Ticktree’s runtime (%s). Install Ticktree where the process’s "
                  "user can read it, built for the same C library."),
                cause);
}

static gboolean load(Injection *injection, GError **error) {
    TtTarget *target = injection->target;
    if (tt_target_read_attachment(target, injection->stopper))
        return TRUE;
    g_autofree char *path = tt_preload_find_runtime(error);
    if (!path)
        return FALSE;
    guint64 handle =
        call(injection, libc_function(injection, "dlopen"), put_text(injection, path), RTLD_NOW);
    if (!handle && !injection->failed) {
        explain_dlopen(injection, error);
        return FALSE;
    }
    target->attachment_at = call(injection, libc_function(injection, "dlsym"), handle,
                                 put_text(injection, TT_ATTACHMENT_SYMBOL));
    if (injection->failed || tt_target_read_attachment(target, injection->stopper))
        return TRUE;
    g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                _("It holds the runtime of another version of Ticktree. Start it anew."));
    return FALSE;
}

static TtOutcome join(Injection *injection, GError **error) {
    TtTarget *target = injection->target;
    if (!load(injection, error))
        return TT_OUTCOME_FAILED;
    TtOutcome outcome = call(injection, target->attachment.join, target->instrument->segment.id, 0);
    if (injection->failed && tt_stopper_thread(injection->stopper, 0)->lost)
        return TT_OUTCOME_AGAIN;
    if (injection->failed)
        g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                    _("The system does not let Ticktree run code in it. Start it with “ticktree "
                      "record” instead."));
    else if (outcome == TT_OUTCOME_FAILED)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("It cannot map the shared memory. Lower --max-paths, or raise its limit on "
                      "address space."));
    return injection->failed ? TT_OUTCOME_FAILED : outcome;
}

// That runtime takes no lock of the program's, so any thread will do, and at any moment.
static TtOutcome place_and_join(TtTarget *target, TtThreadStopper *stopper, const GArray *stacks,
                                GError **error) {
    for (guint i = 0; i < stacks->len; i++)
        if (g_array_index(stacks, TtTargetStack, i).in_remote_call)
            return TT_OUTCOME_AGAIN;
    TtStoppedThread *thread = tt_stopper_thread(stopper, 0);
    if (!tt_target_read_attachment(target, stopper))
        tt_target_set_freestanding(target,
                                   tt_freestanding_place(target->freestanding, stopper, error));
    if (!tt_target_read_attachment(target, stopper))
        return TT_OUTCOME_FAILED;
    const TtAttachment *attachment = &target->attachment;
    TtRemoteCall call = {attachment->join,
                         {target->instrument->segment.id},
                         attachment->spare_slot + TT_THREAD_SLOT_SIZE,
                         0};
    guint64 outcome;
    if (!tt_remote_call(stopper, thread, &call, &outcome))
        return TT_OUTCOME_AGAIN;
    if (outcome == TT_OUTCOME_FAILED)
        g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                    _("It cannot map Ticktree’s shared memory. Check its limit on address space."));
    return outcome;
}

TtOutcome tt_inject(TtTarget *target, GError **error) {
    g_autoptr(TtThreadStopper) stopper = tt_target_stop(target, error);
    if (!stopper)
        return TT_OUTCOME_FAILED;
    g_autoptr(GArray) stacks = tt_target_unwind(target, stopper);
    if (target->freestanding)
        return place_and_join(target, stopper, stacks, error);
    int chosen = tt_safepoint_choose_thread(stopper, stacks);
    // A program that has only just begun may have no C library yet.
    if (chosen < 0 || !tt_target_libc(target))
        return TT_OUTCOME_AGAIN;
    Injection injection = {target, stopper,
                           tt_remote_call_free_stack(tt_stopper_thread(stopper, chosen)), FALSE};
    if (!libc_function(&injection, "dlopen")) {
        g_set_error(error, TT_ERROR, TT_ERROR_UNSUPPORTED,
                    _("Its C library is older than glibc 2.34. Start it with “ticktree record” "
                      "instead."));
        return TT_OUTCOME_FAILED;
    }
    tt_stopper_keep_only(stopper, chosen);
    return join(&injection, error);
}
