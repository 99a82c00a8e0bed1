/* A target as it is typed: a path, or HOST:PATH for one on another machine. */
#pragma once

/*
 * "[USER@]NAME" or "[USER@][IPV6]", or NULL for a local path. A path is local if a slash comes
 * before its colon, or if its first part exists.
 */
char *address_host(const char *address);
/* The path at that host, which may be NULL. A relative one starts where a login does. */
const char *address_path(const char *address, const char *host);
/* As ssh takes it, without brackets. */
char *address_for_ssh(const char *host);
