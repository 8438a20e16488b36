// Preloaded into the window's program by its tests, to tell them what is on screen.
//
// Each connection to the socket named by TICKTREE_PROBE gets one JSON object: the mapped widgets,
// with their texts and places, the times of the last input and the last frame, and the longest that
// the main loop was held up since the last answer, in microseconds. It changes nothing, but that
// after an answer it holds the main loop for as long as a file of the socket's name plus ".hold"
// exists.
#include <execinfo.h>
#include <gdk/x11/gdkx.h>
#include <gio/gunixsocketaddress.h>
#include <gtk/gtk.h>
#include <json-glib/json-glib.h>
#include <vte/vte.h>

static char *hold_path;
static GPollFunc real_poll;
static gint64 woke, worked, longest_stall, longest_work, last_input, last_paint;

// Unlike the clock on the wall, it is not inflated by a loaded machine.
static gint64 thread_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static int timed_poll(GPollFD *descriptors, guint count, int timeout) {
    if (woke) {
        longest_stall = MAX(longest_stall, g_get_monotonic_time() - woke);
        longest_work = MAX(longest_work, thread_time() - worked);
    }
    int ready = real_poll(descriptors, count, timeout);
    woke = g_get_monotonic_time();
    worked = thread_time();
    return ready;
}

static void add_text(JsonBuilder *json, const char *key, const char *text) {
    if (!text || !*text)
        return;
    json_builder_set_member_name(json, key);
    json_builder_add_string_value(json, text);
}

static void add_number(JsonBuilder *json, const char *key, gint64 number) {
    json_builder_set_member_name(json, key);
    json_builder_add_int_value(json, number);
}

static void add_flag(JsonBuilder *json, const char *key, gboolean flag) {
    if (flag)
        add_number(json, key, 1);
}

// GTK has no getter, but its test function returns a property that is not the expected one.
static char *accessible_text(GtkWidget *widget, GtkAccessibleProperty property) {
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    if (!gtk_test_accessible_has_property(accessible, property))
        return NULL;
    return gtk_test_accessible_check_property(accessible, property, "\x01");
}

static gboolean is_busy(GtkWidget *widget) {
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    if (!gtk_test_accessible_has_state(accessible, GTK_ACCESSIBLE_STATE_BUSY))
        return FALSE;
    g_autofree char *other =
        gtk_test_accessible_check_state(accessible, GTK_ACCESSIBLE_STATE_BUSY, TRUE);
    return !other;
}

static char *shown_text(GtkWidget *widget) {
    if (GTK_IS_LABEL(widget))
        return g_strdup(gtk_label_get_text(GTK_LABEL(widget)));
    if (GTK_IS_EDITABLE(widget))
        return g_strdup(gtk_editable_get_text(GTK_EDITABLE(widget)));
    if (GTK_IS_WINDOW(widget))
        return g_strdup(gtk_window_get_title(GTK_WINDOW(widget)));
    if (VTE_IS_TERMINAL(widget))
        return vte_terminal_get_text(VTE_TERMINAL(widget), NULL, NULL, NULL);
    if (!GTK_IS_TEXT_VIEW(widget))
        return NULL;
    char *text;
    g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(widget)), "text", &text, NULL);
    return text;
}

static void add_place(JsonBuilder *json, GtkWidget *widget, const graphene_rect_t *bounds) {
    GtkNative *native = gtk_widget_get_native(widget);
    double x, y;
    gtk_native_get_surface_transform(native, &x, &y);
    int scale = gtk_widget_get_scale_factor(widget);
    add_number(json, "surface", (gint64)gdk_x11_surface_get_xid(gtk_native_get_surface(native)));
    add_number(json, "x", (gint64)(bounds->origin.x + x) * scale);
    add_number(json, "y", (gint64)(bounds->origin.y + y) * scale);
    add_number(json, "width", (gint64)bounds->size.width * scale);
    add_number(json, "height", (gint64)bounds->size.height * scale);
}

static void add_properties(JsonBuilder *json, GtkWidget *widget) {
    g_autofree char *text = shown_text(widget);
    g_autofree char *label = accessible_text(widget, GTK_ACCESSIBLE_PROPERTY_LABEL);
    g_autofree char *description = accessible_text(widget, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION);
    GtkStateFlags state = gtk_widget_get_state_flags(widget);
    add_text(json, "type", G_OBJECT_TYPE_NAME(widget));
    add_text(json, "name", gtk_widget_get_name(widget));
    add_text(json, "css", gtk_widget_get_css_name(widget));
    add_text(json, "text", text);
    add_text(json, "label", label);
    add_text(json, "description", description);
    add_text(json, "tooltip", gtk_widget_get_tooltip_text(widget));
    add_flag(json, "sensitive", gtk_widget_is_sensitive(widget));
    add_flag(json, "focused", gtk_widget_is_focus(widget));
    add_flag(json, "selected", (state & GTK_STATE_FLAG_SELECTED) != 0);
    add_flag(json, "checked", (state & GTK_STATE_FLAG_CHECKED) != 0);
    add_flag(json, "busy", is_busy(widget));
    add_flag(json, "labelled",
             gtk_test_accessible_has_relation(GTK_ACCESSIBLE(widget),
                                              GTK_ACCESSIBLE_RELATION_LABELLED_BY));
}

// Leaves out what is scrolled out of `clip`.
static void add_widget(JsonBuilder *json, GtkWidget *widget, const graphene_rect_t *clip) {
    graphene_rect_t bounds;
    if (!gtk_widget_get_mapped(widget) ||
        !gtk_widget_compute_bounds(widget, GTK_WIDGET(gtk_widget_get_native(widget)), &bounds))
        return;
    if (GTK_IS_NATIVE(widget))
        clip = NULL;
    if (clip && !graphene_rect_intersection(&bounds, clip, &bounds))
        return;
    json_builder_begin_object(json);
    add_properties(json, widget);
    add_place(json, widget, &bounds);
    json_builder_set_member_name(json, "children");
    json_builder_begin_array(json);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        add_widget(json, child, GTK_IS_SCROLLABLE(widget) ? &bounds : clip);
    json_builder_end_array(json);
    json_builder_end_object(json);
}

static void on_paint(void) {
    last_paint = g_get_monotonic_time();
}

// Tells a failed test where its clicks and keys went.
static void log_event(GdkEvent *event) {
    GtkNative *native = gtk_native_get_for_surface(gdk_event_get_surface(event));
    GtkWidget *widget = NULL;
    double x, y, left, top;
    if (native && gdk_event_get_position(event, &x, &y)) {
        gtk_native_get_surface_transform(native, &left, &top);
        widget = gtk_widget_pick(GTK_WIDGET(native), x - left, y - top, GTK_PICK_DEFAULT);
    } else if (GTK_IS_ROOT(native)) {
        widget = gtk_root_get_focus(GTK_ROOT(native));
    }
    g_autofree char *type = g_enum_to_string(GDK_TYPE_EVENT_TYPE, gdk_event_get_event_type(event));
    g_printerr("%u ms: %s on %s in %s\n", gdk_event_get_time(event), type,
               widget ? gtk_widget_get_name(widget) : "nothing",
               native ? G_OBJECT_TYPE_NAME(native) : "nothing");
}

static gboolean on_event(GSignalInvocationHint *hint, guint count, const GValue *values,
                         gpointer data) {
    GdkEvent *event = g_value_peek_pointer(&values[1]);
    GdkEventType type = gdk_event_get_event_type(event);
    if (type == GDK_BUTTON_PRESS || type == GDK_BUTTON_RELEASE || type == GDK_KEY_PRESS)
        log_event(event);
    if (type == GDK_KEY_PRESS || type == GDK_BUTTON_PRESS)
        last_input = g_get_monotonic_time();
    return TRUE;
}

static void watch_frames(GtkWidget *window) {
    GdkFrameClock *clock = gtk_widget_get_frame_clock(window);
    if (clock && !g_signal_handler_find(clock, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, on_paint, NULL))
        g_signal_connect_after(clock, "paint", on_paint, NULL);
}

static char *describe(void) {
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    add_number(json, "stall", longest_stall);
    add_number(json, "work", longest_work);
    add_number(json, "input", last_input);
    add_number(json, "paint", last_paint);
    json_builder_set_member_name(json, "windows");
    json_builder_begin_array(json);
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWidget) window = g_list_model_get_item(windows, i);
        watch_frames(window);
        add_widget(json, window, NULL);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
    g_autoptr(JsonNode) root = json_builder_get_root(json);
    return json_to_string(root, FALSE);
}

static gboolean answer(gpointer connection) {
    g_autofree char *text = describe();
    gboolean holds = g_file_test(hold_path, G_FILE_TEST_EXISTS);
    g_output_stream_write_all(g_io_stream_get_output_stream(connection), text, strlen(text), NULL,
                              NULL, NULL);
    g_io_stream_close(connection, NULL, NULL);
    while (holds && g_file_test(hold_path, G_FILE_TEST_EXISTS))
        g_usleep(10000);
    longest_stall = longest_work = 0;
    woke = 0; // The probe's own work is no stall.
    return G_SOURCE_REMOVE;
}

// The answer waits for pending input, updates and frames.
static gboolean on_incoming(GSocketService *service, GSocketConnection *connection) {
    g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, answer, g_object_ref(connection), g_object_unref);
    return TRUE;
}

static gboolean start(gpointer path) {
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);
    g_autoptr(GError) error = NULL;
    static GSocketService *service;
    hold_path = g_strconcat(path, ".hold", NULL);
    service = g_socket_service_new();
    g_socket_listener_add_address(G_SOCKET_LISTENER(service), address, G_SOCKET_TYPE_STREAM,
                                  G_SOCKET_PROTOCOL_DEFAULT, NULL, NULL, &error);
    g_assert_no_error(error);
    g_signal_connect(service, "incoming", G_CALLBACK(on_incoming), NULL);
    g_type_class_ref(GDK_TYPE_SURFACE);
    g_signal_add_emission_hook(g_signal_lookup("event", GDK_TYPE_SURFACE), 0, on_event, NULL, NULL);
    real_poll = g_main_context_get_poll_func(NULL);
    g_main_context_set_poll_func(NULL, timed_poll);
    return G_SOURCE_REMOVE;
}

static void print_stack(int number) {
    void *frames[40];
    backtrace_symbols_fd(frames, backtrace(frames, G_N_ELEMENTS(frames)), STDERR_FILENO);
    raise(number);
}

// A sanitizer's own report is better, so its handlers stay.
static void trace_deaths(void) {
    static const int deaths[] = {SIGSEGV, SIGABRT, SIGTRAP};
    struct sigaction tracer = {.sa_handler = print_stack, .sa_flags = SA_RESETHAND}, present;
    for (gsize i = 0; i < G_N_ELEMENTS(deaths); i++)
        if (sigaction(deaths[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(deaths[i], &tracer, NULL);
}

__attribute__((constructor)) static void load(void) {
    g_idle_add_full(G_PRIORITY_HIGH, start, g_strdup(g_getenv("TICKTREE_PROBE")), g_free);
    trace_deaths();
    g_unsetenv("LD_PRELOAD"); // Not for the programs that the window starts.
}
