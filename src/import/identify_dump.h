/* An IDENTIFY DEVICE sector, raw or as hdparm --Istdout, xxd, hexdump or od prints it. */
#pragma once

#include "model/result.h"

bool identify_dump_recognised(const char *text, size_t length);
/* A result with one set-up that has the disk's facts. */
struct result *identify_dump_read(const char *text, size_t length, const char *name,
                                  GError **error);
