/* Output. Process addresses are replaced by names so that a trace is the same on every run. */
#include "oracle.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool quiet;

static struct alias {
	uint64_t value;
	char name[32];
} aliases[16 * MAX_QUEUES];
static size_t alias_count;

void trace(const char *format, ...)
{
	va_list arguments;

	if (quiet)
		return;
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fputs("vendor-oracle: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	exit(2);
}

void trace_alias(uint64_t value, const char *name, ...)
{
	va_list arguments;

	if (alias_count == COUNT_OF(aliases))
		fail("too many named addresses");
	struct alias *alias = &aliases[alias_count++];
	alias->value = value;
	va_start(arguments, name);
	vsnprintf(alias->name, sizeof alias->name, name, arguments);
	va_end(arguments);
}

void forget_aliases(const char *prefix)
{
	size_t kept = 0;

	for (size_t i = 0; i < alias_count; i++)
		if (strncmp(aliases[i].name, prefix, strlen(prefix)))
			aliases[kept++] = aliases[i];
	alias_count = kept;
}

static const char *alias_at(const uint8_t *bytes)
{
	for (size_t i = 0; i < alias_count; i++)
		if (!memcmp(&aliases[i].value, bytes, sizeof aliases[i].value))
			return aliases[i].name;
	return NULL;
}

/* Ends the line with bytes in memory order, in groups of four. */
void trace_hex(const void *start, size_t length)
{
	const uint8_t *bytes = start;

	for (size_t i = 0; i < length;) {
		const char *name = i % 8 == 0 && i + 8 <= length ? alias_at(bytes + i) : NULL;

		if (name)
			trace(" <%s>", name);
		else
			trace(i % 4 ? "%02x" : " %02x", bytes[i]);
		i += name ? 8 : 1;
	}
	trace("\n");
}
