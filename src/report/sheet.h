/* A disk's facts in words, from the file system down to the controller. */
#pragma once

#include "model/facts.h"
#include "report/document.h"

void sheet_add(struct document *document, const json_t *facts);

/*
 * The first of the forms, which '|' divides, whose facts are all known; or NULL. In a form, {KEY}
 * is a fact, {KEY:size} one in bytes, and {KEY:A/B} A or B for a flag. "-" for A or B spoils the
 * form, and so does a {KEY:limit} that is the kernel's word for none.
 */
char *sheet_phrase(const char *forms, const json_t *facts);
