/*
 * Structures as JSON and back, by a table of their members. What is zero is left out. Reading
 * trusts nothing: a wrong type, or a value past its row's limit, is an error.
 */
#pragma once

#include "model/facts.h"

#include <stddef.h>
#include <stdint.h>

struct field;

/* How a member of one C type travels. `read` gets NULL for zero, and replaces what was there. */
struct carrier {
    json_t *(*write)(const struct field *field, const void *member);
    bool (*read)(const struct field *field, const json_t *value, void *member, GError **error);
    size_t bytes; /* of one; 0 is that of the row's layout */
};

struct field {
    const char *name;
    size_t offset;
    size_t bytes;                  /* more than the carrier's, for an array */
    const struct carrier *carrier; /* NULL for a member that stays behind */
    uint64_t most;                 /* of a number, a length or a depth; 0 is the usual */
    const struct layout *layout;   /* of a structure, or of a list's items */
    void (*add_item)(void *owner); /* makes a list one longer */
    /* For static text: our own copy of it, or NULL. */
    const char *(*look_up)(const char *text, GError **error);
};

struct layout {
    const char *name;
    size_t bytes;
    const struct field *fields;
    size_t count;
};

extern const struct carrier as_flag, as_unsigned, /* or an enum */
    as_uint64, as_double, as_text,                /* any bytes, or NULL */
    as_name,                                      /* static text */
    as_texts,                                     /* a GPtrArray that owns them */
    as_words,                                     /* a GStrv */
    as_facts,                                     /* an object; NULL arrives as an empty one */
    as_struct, as_list;                           /* a GPtrArray of structures */

/* A row for a member of `struct owner`: its carrier, then whatever that needs. */
#define FIELD(owner, member, ...)                                                                  \
    {                                                                                              \
        G_STRINGIFY(member), offsetof(struct owner, member), sizeof(((struct owner *)0)->member),  \
            __VA_ARGS__                                                                            \
    }
#define LAYOUT(owner, fields)                                                                      \
    {                                                                                              \
        G_STRINGIFY(owner), sizeof(struct owner), fields, G_N_ELEMENTS(fields)                     \
    }

/* Always an object. */
json_t *wire_write(const struct layout *layout, const void *record);
/* Into a record that is ready for use. Items of its lists stay where they are. */
bool wire_read(const struct layout *layout, const json_t *object, void *record, GError **error);

/* The same, as one line of printable ASCII. */
char *wire_to_text(const struct layout *layout, const void *record);
bool wire_from_text(const struct layout *layout, const char *text, size_t length, void *record,
                    GError **error);

/* Takes in every name and limit, so that builds whose tables differ can be told apart. */
void wire_fingerprint(const struct layout *layout, GChecksum *sum);
