/* Reads a scenario from standard input and runs it, one line at a time. README.md has the grammar. */
#define _GNU_SOURCE
#include "oracle.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SECONDS_PER_COMMAND 5
#define SECONDS_PER_BRIDGED_COMMAND 60

static void do_dump(struct words *words)
{
	const struct region *region = find_region(take_first(words));
	size_t from = take_number(words, "offset", 0);
	size_t length = take_number(words, "length", region->size - from);

	if (from > region->size || length > region->size - from)
		fail("%s has only %zu bytes", region->name, region->size);
	trace_range("dump", region, from, from + length);
}

static void do_fill(struct words *words)
{
	struct region *region = find_region(take_first(words));

	memset(region->base, parse_number(take_first(words)), region->size);
	forget_changes();
}

static void do_grain(struct words *words)
{
	grain = parse_number(take_first(words));
	if (!grain || grain > 64)
		fail("the grain is 1 to 64 bytes");
}

static const struct entry {
	const char *name;
	command *run;
} commands[] = {
	{ "cq", do_cq }, { "qp", do_qp }, { "ah", do_ah }, { "state", do_state },
	{ "srq", do_srq }, { "mr", do_mr }, { "mw", do_mw }, { "destroy", do_destroy },
	{ "send", do_send }, { "recv", do_recv }, { "arm", do_arm }, { "event", do_event },
	{ "cqe", do_cqe }, { "complete", do_complete }, { "deliver", do_deliver }, { "poll", do_poll },
	{ "dump", do_dump }, { "fill", do_fill }, { "grain", do_grain },
};

static void run_command(char *text)
{
	struct words words = split_words(text);
	const char *name = take_first(&words);
	const struct entry *command = commands;

	while (strcmp(command->name, name))
		if (++command == commands + COUNT_OF(commands))
			fail("unknown command '%s'", name);
	if (bridging && (command->run == do_cqe || command->run == do_complete || command->run == do_deliver ||
			 command->run == do_event))
		fail("across a bridge, %s is the other side's part", name);
	alarm(bridging ? SECONDS_PER_BRIDGED_COMMAND : SECONDS_PER_COMMAND);	/* a malformed CQE can make a driver loop for ever */
	command->run(&words);
	alarm(0);
	expect_end(&words);
	report_changes();
}

static void run_line(const char *line)
{
	unsigned times = 1;
	int skip = 0;

	trace("> %s\n", line);
	set_quiet(!strncmp(line, "quiet ", 6));
	line += quiet ? 6 : 0;
	sscanf(line, " repeat %u %n", &times, &skip);
	while (times--) {
		char *copy = strdup(line + skip), *rest = copy;

		while (rest)
			run_command(strsep(&rest, ";"));
		free(copy);
	}
	set_quiet(false);
}

/* Real memory at a fixed address, for the SGEs a driver reads (inline) or writes (scatter). */
static void map_data(void)
{
	uint8_t *data = mmap((void *)DATA_ADDRESS, DATA_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (data != (uint8_t *)DATA_ADDRESS)
		fail("cannot map the data window: %m");
	for (size_t i = 0; i < DATA_SIZE; i++)
		data[i] = i;
	watch_memory(DATA_ADDRESS, DATA_SIZE, "data");
}

/* Across a bridge, the other side must know whether a line or an answer is wanted next. */
static void prompt(void)
{
	if (bridging)
		puts("ready");
	fflush(stdout);
}

void run_scenario(void)
{
	char *line = NULL;
	size_t capacity = 0;

	start_watching();
	if (!bridging)
		map_data();
	open_domain();
	while (prompt(), getline(&line, &capacity, stdin) >= 0) {
		size_t end = strcspn(line, "#\r\n");

		while (end && isspace(line[end - 1]))
			end--;
		line[end] = '\0';
		if (end)
			run_line(line + strspn(line, " \t"));
	}
}
