#include "data/formats/perf-script/line.h"

#include "data/formats/io/text.h"

// perf pads its numbers, which tells them apart where nothing else does.
enum { ADDRESS_WIDTH = 16, PERIOD_WIDTH = 10, MODE_WIDTH = 6, THREAD_WIDTH = 5 };

// With the blanks before it.
static gsize width_of(TtText line, TtText word) {
    while (word.start > line.start && tt_is_blank(word.start[-1]))
        word.start--;
    return tt_text_length(word);
}

static inline gboolean starts_with(TtText text, const char *prefix) {
    return tt_text_take_prefix(&text, prefix);
}

static gboolean starts_with_digit(TtText text) {
    return !tt_text_is_empty(text) && g_ascii_isdigit(*text.start);
}

static gboolean consists_of(TtText word, const char *characters) {
    for (const char *at = word.start; at < word.end; at++)
        if (!strchr(characters, *at))
            return FALSE;
    return !tt_text_is_empty(word);
}

static gboolean is_hex(TtText word) {
    return tt_text_unsigned(word, 16, &(guint64){0});
}

// Not so "add" or "face", which could be names.
static gboolean is_address(TtText word) {
    return is_hex(word) && (starts_with_digit(word) || tt_text_length(word) >= 8);
}

// A command such as "dd" is padded to the same width, but only at the start of a line.
static gboolean is_padded_address(TtText line, TtText word) {
    gsize width = width_of(line, word);
    return width >= ADDRESS_WIDTH && (is_address(word) || (width > ADDRESS_WIDTH && is_hex(word)));
}

static gboolean is_time(TtText word) {
    return tt_text_take_suffix(&word, ":") && tt_text_find(word, '.') &&
           consists_of(word, "0123456789.");
}

// "1780.128402:"
static gint64 parse_time(TtText word) {
    const gint64 second = 1000000000;
    char *point = tt_text_find(word, '.');
    gint64 time;
    if (!tt_text_signed((TtText){word.start, point}, &time) || time >= G_MAXINT64 / second - 1)
        return -1;
    time *= second;
    for (gint64 unit = second / 10; g_ascii_isdigit(*++point); unit /= 10)
        time += (*point - '0') * unit;
    return time;
}

// Registers, the instruction, or a branch as in "0x4011a6/0x401136/P/-/-/0".
static gboolean opens_details(TtText word) {
    if (tt_text_take_prefix(&word, "ABI:"))
        return starts_with_digit(word);
    return tt_text_is(word, "ilen:") || tt_text_is(word, "insn:") || tt_text_is(word, "IPC:") ||
           (starts_with(word, "0x") && tt_text_find(word, '/'));
}

static TtText without_details(TtText line) {
    for (TtText rest = line, word; !tt_text_is_empty(word = tt_text_take_word(&rest));)
        if (opens_details(word))
            return (TtText){line.start, word.start};
    return line;
}

static gboolean names_a_module(TtText text) {
    return starts_with(text, "/") || starts_with(text, "[") || tt_text_is(text, "inlined");
}

// What the last parentheses after a blank hold, as in "f(int) (/tmp/a (deleted))". Only the
// physical address and page sizes can follow them, and not the weight of a folded stack.
static gboolean find_module(TtText text, TtText *module) {
    char *close = memrchr(text.start, ')', tt_text_length(text));
    gsize depth = 0;
    for (char *at = close ? close + 1 : text.start; at-- > text.start;) {
        depth += (gsize)(*at == ')') - (gsize)(*at == '(');
        if (depth > 0)
            continue;
        *module = (TtText){at + 1, close};
        TtText rest = {close + 1, text.end}, next = tt_text_take_word(&rest);
        gboolean may_follow =
            is_padded_address((TtText){close + 1, text.end}, next) || !is_hex(next);
        return (at == text.start || tt_is_blank(at[-1])) &&
               (tt_text_is_empty(next) || (may_follow && names_a_module(*module)));
    }
    return FALSE;
}

// `text` follows the address.
static void parse_location(TtText text, TtPerfFrame *frame) {
    if (find_module(text, &frame->module)) {
        text.end = frame->module.start - 1;
    } else {
        frame->module = (TtText){text.end, text.end};
        for (TtText rest = text, word; !tt_text_is_empty(word = tt_text_take_word(&rest));)
            if (is_padded_address(text, word))
                text.end = rest.end = rest.start = word.start;
    }
    frame->symbol = tt_text_trim(text);
    frame->is_clear |= names_a_module(frame->module);
    char *plus = memrchr(frame->symbol.start, '+', tt_text_length(frame->symbol));
    TtText offset = {plus, frame->symbol.end};
    if (plus && tt_text_take_prefix(&offset, "+0x") && is_hex(offset)) {
        frame->symbol.end = plus;
        frame->is_clear = TRUE;
    }
}

static gboolean parse_frame_at(TtText line, TtText address, TtPerfFrame *frame) {
    if (!tt_text_unsigned(address, 16, &frame->address))
        return FALSE;
    // The lists of nm and /proc/kallsyms have addresses of full width, and no blank before them.
    frame->is_clear = width_of(line, address) >= ADDRESS_WIDTH && address.start > line.start;
    frame->is_likely = tt_text_length(address) >= 4 && *address.start != '0' &&
                       is_address(address) && !consists_of(address, "0123456789");
    parse_location((TtText){address.end, line.end}, frame);
    return TRUE;
}

static gboolean parse_task(TtText word, TtPerfSample *sample) {
    char *slash = tt_text_find(word, '/');
    gint64 pid = TT_UNKNOWN, tid;
    if (!tt_text_signed((TtText){slash ? slash + 1 : word.start, word.end}, &tid) ||
        (slash && !tt_text_signed((TtText){word.start, slash}, &pid)))
        return FALSE;
    sample->pid = pid;
    sample->tid = tid;
    return TRUE;
}

static gboolean is_task(TtText word) {
    return parse_task(word, &(TtPerfSample){0});
}

static gboolean is_cpu(TtText word) {
    return tt_text_take_prefix(&word, "[") && tt_text_take_suffix(&word, "]") && is_task(word);
}

// -F misc: kernel, user, hypervisor or guest.
static gboolean is_mode(TtText word) {
    return tt_text_length(word) == 1 && consists_of(word, "KUHGg");
}

// -F tod: "2024-05-01 12:30:00.123456".
static gboolean is_date(TtText word) {
    return tt_text_length(word) == 10 && word.start[4] == '-' && consists_of(word, "0123456789-");
}

static gboolean is_time_of_day(TtText word) {
    return tt_text_length(word) > 8 && word.start[2] == ':' && consists_of(word, "0123456789:.");
}

// The last address that has a name after it, since that of a memory access comes first. Text that
// has lost its padding still reads, except among the numbers of a tracepoint.
static TtText find_address(TtText line, TtText rest, gboolean only_padded) {
    TtText named = {0}, unnamed = {0};
    gssize depth = 0;
    gboolean after_label = rest.start > line.start;
    for (TtText word = tt_text_take_word(&rest), next; !tt_text_is_empty(word); word = next) {
        next = tt_text_take_word(&rest);
        gboolean has_name = !tt_text_is_empty(next) && !starts_with_digit(next) &&
                            !is_address(next) && !is_cpu(next);
        if (is_padded_address(line, word)) {
            named = only_padded ? named : (TtText){0};
            only_padded = TRUE;
            *(has_name ? &named : &unnamed) = word;
        } else if (has_name && !only_padded && depth <= 0 && is_address(word) &&
                   ((after_label && !named.start) ||
                    tt_text_length(word) > (is_mode(next) ? 7 : 3))) {
            named = word;
        }
        for (const char *at = word.start; at < word.end; at++)
            depth += (*at == '(') - (*at == ')');
    }
    return named.start ? named : unnamed;
}

static TtText last_word(TtText text) {
    return tt_text_take_last_word(&text);
}

static gboolean drop_last_word_if(TtText *text, gboolean (*fits)(TtText word)) {
    gboolean found = fits(last_word(*text));
    if (found)
        tt_text_take_last_word(text);
    return found;
}

// A command can end in a letter too, but the mode is padded, and follows a number.
static gboolean ends_in_mode(TtText text) {
    TtText before = text, word = tt_text_take_last_word(&before);
    return is_mode(word) && (is_task(last_word(before)) || is_cpu(last_word(before)) ||
                             text.end - word.end >= MODE_WIDTH - 1);
}

// Whether a number that ends the fields is the period, and not the thread. `before` precedes it.
static gboolean is_period(TtText before, TtText word) {
    TtText previous = last_word(before);
    return width_of((TtText){before.start, word.end}, word) >= PERIOD_WIDTH || is_cpu(previous) ||
           is_time(previous) || is_time_of_day(previous) || ends_in_mode(before) ||
           (is_task(previous) &&
            (tt_text_length(previous) >= 3 || width_of(before, previous) >= THREAD_WIDTH));
}

// Everything before the event. The command may hold spaces, and so is read last.
static void parse_origin(TtText text, gboolean may_have_task, TtPerfSample *sample) {
    TtText before = text, word = tt_text_take_last_word(&before);
    if (consists_of(word, "0123456789") && is_period(before, word) &&
        tt_text_signed(word, &sample->period))
        text = before;
    word = last_word(text);
    sample->has_time = drop_last_word_if(&text, is_time);
    sample->time = sample->has_time ? parse_time(word) : 0;
    if (drop_last_word_if(&text, is_time_of_day))
        drop_last_word_if(&text, is_date);
    if (ends_in_mode(text))
        tt_text_take_last_word(&text);
    drop_last_word_if(&text, is_cpu);
    if (may_have_task && parse_task(last_word(text), sample))
        tt_text_take_last_word(&text);
    sample->command = tt_text_trim(text);
}

static gboolean is_label(TtText word) {
    return tt_text_length(word) > 1 && word.end[-1] == ':';
}

// Finds the time and the event among the words before the first padded address, and returns what
// follows them. Either is left empty if it is missing.
static TtText find_labels(TtText line, TtText *time, TtText *event) {
    TtText rest = line, label = {0};
    for (TtText word; !tt_text_is_empty(word = tt_text_take_word(&rest));) {
        if (is_time(word)) {
            TtText after = rest, next = tt_text_take_word(&after);
            TtText after_period = after;
            if (consists_of(next, "0123456789"))
                next = tt_text_take_word(&after_period);
            *time = word;
            if (is_label(next))
                *event = next;
            return (TtText){is_label(next) ? next.end : word.end, line.end};
        }
        if (is_padded_address(line, word))
            break;
        TtText after = rest, next = tt_text_take_word(&after);
        // As in the command "tmux: server".
        gboolean opens_command = width_of(line, word) == (gsize)(word.end - line.start) &&
                                 memchr(word.start, ':', tt_text_length(word)) == word.end - 1 &&
                                 !tt_text_is_empty(next) && !is_hex(next);
        if (!label.start && is_label(word) && !opens_command)
            label = word;
    }
    *event = label;
    return (TtText){label.start ? label.end : line.start, line.end};
}

// Without an event to end them, the first fields end at the first of the padded columns.
static char *find_data(TtText line, TtText rest, TtText address) {
    for (TtText word; !tt_text_is_empty(word = tt_text_take_word(&rest));)
        if (word.start == address.start || is_padded_address(line, word))
            return word.start;
    return line.end;
}

// `rest` follows the first word of `line`.
static gboolean suggests_a_sample(TtText line, TtText rest, const TtPerfFrame *frame) {
    if (find_address(line, rest, TRUE).start)
        return TRUE;
    TtText word = tt_text_take_word(&rest);
    if (is_label(word))
        return tt_text_is_empty(frame->module) || is_address(tt_text_take_word(&rest));
    return is_address(word) || is_task(word) || is_cpu(word) || is_time(word) || is_date(word) ||
           starts_with(word, "|") || (is_mode(word) && starts_with(rest, "  "));
}

gboolean tt_perf_frame_parse(TtText line, TtPerfFrame *frame) {
    TtText own = without_details(line), rest = own, address = tt_text_take_word(&rest);
    // An address and then an instruction is a line of -F brstackinsn.
    if ((own.end != line.end && tt_text_is_empty(tt_text_trim(rest))) ||
        !parse_frame_at(own, address, frame))
        return FALSE;
    frame->is_ambiguous = *line.start != '\t' && suggests_a_sample(own, rest, frame);
    return TRUE;
}

void tt_perf_sample_parse(TtText line, gboolean may_have_task, TtPerfSample *sample) {
    *sample = (TtPerfSample){.pid = TT_UNKNOWN, .tid = TT_UNKNOWN, .period = TT_UNKNOWN};
    line = without_details(line);
    TtText time = {0}, event = {0}, rest = find_labels(line, &time, &event);
    sample->event =
        event.start ? (TtText){event.start, event.end - 1} : (TtText){line.end, line.end};
    gboolean is_tracepoint = tt_text_find(tt_perf_event_name(sample->event), ':') != NULL;
    TtText address = find_address(line, rest, is_tracepoint);
    sample->has_frame = address.start && parse_frame_at(line, address, &sample->frame);
    TtText origin = {line.start, event.start ? event.start : find_data(line, rest, address)};
    if (time.start && !event.start) {
        TtText period = {time.end, origin.end};
        period = tt_text_take_word(&period);
        origin.end = consists_of(period, "0123456789") ? period.end : time.end;
    }
    parse_origin(origin, may_have_task, sample);
}

gboolean tt_perf_line_is_gap(TtText line) {
    TtText word = tt_text_take_word(&line);
    return tt_text_is_empty(word) || opens_details(word);
}

gboolean tt_perf_line_is_source(TtText line) {
    if (starts_with(line, "|")) // -F srccode
        return TRUE;
    TtText rest = line, word = tt_text_take_word(&rest);
    // "  work.c:9", or "  libz.so[2724a]" where the line is unknown.
    if (word.start != line.start + 2 || is_time(word))
        return FALSE;
    TtText own = tt_text_trim_end(without_details(line));
    tt_text_take_suffix(&own, " (inlined)");
    word = last_word(own);
    char *colon = memrchr(word.start, ':', tt_text_length(word));
    gboolean has_line = colon && consists_of((TtText){colon + 1, word.end}, "0123456789");
    return (has_line || (tt_text_take_suffix(&word, "]") && !is_cpu(last_word(own)))) &&
           !find_address(line, own, TRUE).start;
}

TtText tt_perf_event_name(TtText event) {
    char *colon = memrchr(event.start, ':', tt_text_length(event));
    if (colon && consists_of((TtText){colon + 1, event.end}, "ukhIGHpPSDWe"))
        event.end = colon;
    return event;
}
