/* Both ends of a link over the user's own ssh. */
#pragma once

#include "model/result.h"
#include "runner/remote/link.h"

/* Starts an agent on `host`, and makes sure that it is of our own version. */
struct link *ssh_connect(const char *host, const struct login *login, GError **error);
/* Adds what inventory_add would on that machine. */
bool ssh_inspect(const char *host, const char *address, const struct login *login,
                 struct result *result, GError **error);

/* Answers calls on standard input and output, until they end or fall silent. */
bool ssh_serve(uint64_t silence_ns, GError **error);
