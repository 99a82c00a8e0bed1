#include "import/paste/dd.h"

#include "base/text.h"

#include <string.h>

#define DEFAULT_BLOCK_BYTES 512
#define MOST_OPERANDS 24
#define NO_DISKS "/dev/null /dev/zero /dev/urandom /dev/random /dev/stdout /dev/stdin"
#define OPERANDS "if of bs ibs obs cbs count skip seek iseek oseek conv iflag oflag status"
/* FreeBSD has no block devices, and the other BSDs and macOS put an r before a raw one. */
#define RAW_DISKS                                                                                  \
    "ad ada da nvd nda vtbd mfid aacd amrd twed mmcsd rdisk rdsk raw rwd rsd rld rad rda"
#define BLOCK_DISKS "disk dsk wd sd ld"

/* "4k", "1MB", "2x80x18b". */
static double size_of(struct span value)
{
    double size = 1;

    for (const char *at = value.start; at < value.end; at += *at == 'x') {
        double number;

        if (!scan(&at, "%u", &number))
            return NAN;
        size *= number;
        if (at == value.end || *at == 'x')
            continue;

        char suffix = *at++;
        bool is_decimal = scan(&at, "B");

        scan(&at, "iB");
        size *= suffix == 'b'                    ? 512
                : suffix == 'w'                  ? 2
                : suffix == 'c' || suffix == 'B' ? 1
                                                 : prefix_factor(suffix, is_decimal ? 1000 : 1024);
    }
    return size > 0 && size < 0x1p63 ? size : NAN;
}

/* Returns whether the command ends with it, as in "count=1;" or "count=1)". */
static bool cut_value(struct span *value)
{
    char quote = (char)(*value->start == '"' || *value->start == '\'' ? *value->start++ : 0);
    int depth = 0;

    for (const char *at = value->start; at < value->end; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth < 0 || *at == ';' || *at == '&' || *at == '|' || *at == '"' || *at == '\'' ||
            *at == '`' || *at == '<' || *at == '>') {
            bool goes_on = *at == quote && at + 1 == value->end;

            value->end = at;
            return !goes_on;
        }
    }
    return false;
}

static void set_operand(struct dd_command *command, struct span key, struct span value)
{
    command->has_variables |= span_has(value, '$');
    if (span_among(key, "if"))
        command->input = value;
    else if (span_among(key, "of"))
        command->output = command->output.start ? command->output : value;
    else if (span_among(key, "count"))
        command->count = size_of(value);
    else if (span_among(key, "conv"))
        command->conversions = value;
    else if (span_among(key, "status"))
        command->shows_progress = span_is(value, "progress");
    else if (span_among(key, "iflag oflag")) {
        struct span *flags = *key.start == 'i' ? &command->input_flags : &command->output_flags;

        *flags = (struct span){flags->start ? flags->start : value.start, value.end};
    } else if (span_among(key, "bs ibs obs")) {
        command->input_bytes = *key.start == 'o' ? command->input_bytes : size_of(value);
        command->output_bytes = *key.start == 'i' ? command->output_bytes : size_of(value);
    }
}

/* Also a redirection, and an operand on the next line of a wrapped or continued command. */
static bool read_operand(const char **at, struct span *key, struct span *value)
{
    scan(at, "\t\\\n");
    if (scan(at, " %a=%w", key, value))
        return span_among(*key, OPERANDS);
    if (scan(at, "\t<\t%w", value))
        *key = span_of("if");
    else if (scan(at, "\t>\t%w", value) && !g_ascii_isdigit(*value->start) && *value->start != '&')
        *key = span_of("of");
    else
        return false;
    return true;
}

bool dd_command_read(const char *at, struct dd_command *command)
{
    *command = (struct dd_command){.whole = {at, at},
                                   .input_bytes = DEFAULT_BLOCK_BYTES,
                                   .output_bytes = DEFAULT_BLOCK_BYTES,
                                   .count = NAN};
    if (!scan(&at, "dd") || !g_ascii_isspace(*at))
        return false;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        struct span key;
        struct span value = {NULL, NULL};

        if (!read_operand(&at, &key, &value))
            break;

        bool is_last = cut_value(&value);

        set_operand(command, key, value);
        command->whole.end = is_last ? value.end : at;
        if (is_last)
            break;
    }
    return span_length(command->whole) > 0 && span_has(command->whole, '=');
}

static bool is_on_disk(struct span path)
{
    return path.start && !span_among(path, NO_DISKS);
}

const char *dd_command_direction(const struct dd_command *command)
{
    if (is_on_disk(command->input))
        return is_on_disk(command->output) ? "copy" : "read";
    return is_on_disk(command->output) ? "write" : "memory";
}

static bool is_device(struct span path)
{
    return span_begins(path, "/dev/") && !span_begins(path, "/dev/shm/");
}

static bool is_raw(struct span path, bool is_bsd)
{
    const char *at = path.start;
    struct span kind;

    return is_device(path) && scan(&at, "/dev/%a", &kind) &&
           (span_among(kind, RAW_DISKS) || (is_bsd && !span_among(kind, BLOCK_DISKS)));
}

/* conv=sync pads blocks and flushes nothing. */
static const char *flush_of(const struct dd_command *command)
{
    if (scan_within(command->output_flags, "sync") || scan_within(command->output_flags, "dsync") ||
        scan_within(command->output_flags, "fsync"))
        return "each";
    if (scan_within(command->conversions, "fsync") ||
        scan_within(command->conversions, "fdatasync"))
        return "end";
    return "none";
}

void dd_command_describe(const struct dd_command *command, bool is_bsd, struct trial *trial)
{
    const char *direction = dd_command_direction(command);
    bool reads = text_equal(direction, "read");
    struct span target = reads ? command->input : command->output;
    bool is_direct = is_raw(target, is_bsd) ||
                     scan_within(reads ? command->input_flags : command->output_flags, "direct");
    const char *flush = reads ? NULL : flush_of(command);
    g_autofree char *manner = g_strconcat(is_direct ? "direct " : "",
                                          text_equal(flush, "each")  ? "sync"
                                          : text_equal(flush, "end") ? "fsync"
                                                                     : "",
                                          NULL);

    facts_set_span(trial->details, "command", command->whole);
    if (text_equal(direction, "memory")) {
        facts_set_text(trial->details, "served_by", "memory");
        return;
    }
    trial->workload = text_equal(direction, "copy") ? NULL : direction;
    facts_set_span(trial->details, "target", target);
    facts_set_span(trial->details, "source", reads ? span_of("") : command->input);
    facts_set_text(trial->params, "on", is_device(target) ? "device" : "file");
    facts_set_text(trial->params, "cache", is_direct ? "direct" : "buffered");
    facts_set_text(trial->params, "flush", flush);
    trial_qualify(trial, span_of(is_device(target) ? "device" : ""));
    trial_qualify_size(trial, facts_number(trial->params, "bs"));
    trial_qualify(trial, span_of(manner));
    scan(&target.start, "/dev/");
    trial_qualify(trial, target);
}
