/*
 * A fuzz target hands one input to a parser, and what that accepts to all that comes after it. It
 * aborts on a fault. It starts no workload or command, and reads only files of its own.
 */
#pragma once

#include "model/plan.h"
#include "model/result.h"
#include "report/document.h"
#include "runner/stage.h"

/* The mutator plants this text. Wherever a page shows it as it is, it has become markup. */
#define FUZZ_MARKUP "<odd>"

/* Each returns whether the product accepted the input. */
bool fuzz_options(const GString *input);
bool fuzz_fio(const GString *input);
bool fuzz_postmark(const GString *input);
bool fuzz_file(const GString *input);
bool fuzz_paste_readers(const GString *input);
bool fuzz_ata(const GString *input);
bool fuzz_call(const GString *input);
bool fuzz_replies(const GString *input);

typedef bool fuzz_target(const GString *input);

/* Moves into a new temporary directory, which is removed at exit. Aborts on an unknown name. */
fuzz_target *fuzz_begin(const char *name);
void fuzz_put_file(const char *name, const char *text, size_t length);

/* The checks that the targets share. */

/* Either there is no error, or it has a message and an exit status. Returns `accepted`. */
bool check_answer(bool accepted, const GError *error);
/* What a report of that format holds, where `name` ends as for -o, or else is a terminal's. */
void check_report(const char *name, const char *text);
void check_document(const struct document *document);
/* Judges it, and checks every format. */
void check_result(struct result *result);
/* Settles its choices, describes it, and sends it over the wire. */
void check_plan(struct plan *plan);
/* Whatever can be planned, an agent must take. */
void check_travel(const struct plan *plan);
/* As a run would, given what its targets are like. */
bool settle_plan(struct plan *plan, const struct stage *stage, const struct survey *surveys);
