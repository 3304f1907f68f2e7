/*
 * Records what a driver does to shared memory and to device registers.
 *
 * Memory is compared with a copy. Registers cannot be: a doorbell often repeats its last value, and
 * the order and width of the stores matter. So register pages are kept read-only, and each
 * faulting store is single-stepped over filler words to see how many of them it replaces.
 */
#define _GNU_SOURCE
#include "oracle.h"
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define LINE 64
#define TRAP_FLAG 0x100
#define FILLER 0x9d3b71c5u

unsigned grain = 16;

static bool watching;
static struct region regions[10 * MAX_QUEUES];
static size_t region_count;

static const struct region *stepping_region;
static uint32_t *stepping_target;

/* Adjacent ascending stores of one width, printed together. */
static struct {
	const struct region *region;
	size_t offset, length, width;
	uint8_t bytes[LINE];
} burst;

static void add_region(uint8_t *base, size_t size, bool registers, const char *name)
{
	if (region_count == COUNT_OF(regions))
		fail("too many regions");
	struct region *region = &regions[region_count++];
	*region = (struct region){ .base = base, .size = size, .registers = registers };
	snprintf(region->name, sizeof region->name, "%s", name);
	if (!registers)
		region->seen = memcpy(malloc(size), base, size);
}

void watch_memory(uint64_t address, size_t size, const char *format, ...)
{
	char name[32];
	va_list arguments;

	if (!watching || !address || !size)
		return;
	va_start(arguments, format);
	vsnprintf(name, sizeof name, format, arguments);
	va_end(arguments);
	add_region((uint8_t *)address, size, false, name);
	if (address != DATA_ADDRESS)
		trace_alias(address, "%s", name);
}

void watch_ring(uint64_t address, uint32_t count, uint32_t stride, const char *format, ...)
{
	char name[32];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof name, format, arguments);
	va_end(arguments);
	trace("ring %s count=%u stride=%u\n", name, count, stride);
	watch_memory(address, (size_t)count * stride, "%s", name);
}

void watch_registers(void *base, size_t size, const char *name)
{
	if (!watching)
		return;
	add_region(base, size, true, name);
	if (!quiet)
		mprotect(base, size, PROT_READ);
}

/* The driver is about to free the memory of a destroyed object, and may reuse its addresses. */
void stop_watching(const char *kind, unsigned id)
{
	char prefix[16];
	size_t length = snprintf(prefix, sizeof prefix, "%s%u.", kind, id), kept = 0;

	report_changes();
	for (size_t i = 0; i < region_count; i++)
		if (strncmp(regions[i].name, prefix, length))
			regions[kept++] = regions[i];
		else
			free(regions[i].seen);
	region_count = kept;
	forget_aliases(prefix);
}

struct region *find_region(const char *name)
{
	for (struct region *region = regions; region < regions + region_count; region++)
		if (!region->registers && !strcmp(region->name, name))
			return region;
	fail("no memory region is called %s", name);
}

void trace_range(const char *verb, const struct region *region, size_t from, size_t to)
{
	for (size_t end; from < to; from = end) {
		end = (from / LINE + 1) * LINE < to ? (from / LINE + 1) * LINE : to;
		trace("%s %s+0x%04zx", verb, region->name, from);
		trace_hex(region->base + from, end - from);
	}
}

static void end_burst(void)
{
	if (!burst.length)
		return;
	trace("store%zu %s+0x%04zx", 8 * burst.width, burst.region->name, burst.offset);
	trace_hex(burst.bytes, burst.length);
	burst.length = 0;
}

static void add_store(const struct region *region, size_t offset, size_t width)
{
	if (region != burst.region || width != burst.width || offset != burst.offset + burst.length ||
	    burst.length + width > LINE)
		end_burst();
	if (!burst.length) {
		burst.region = region;
		burst.offset = offset;
		burst.width = width;
	}
	memcpy(burst.bytes + burst.length, region->base + offset, width);
	burst.length += width;
}

static size_t unit_at(const struct region *region, size_t offset)
{
	return region->size - offset < grain ? region->size - offset : grain;
}

static bool changed_at(const struct region *region, size_t offset)
{
	return memcmp(region->base + offset, region->seen + offset, unit_at(region, offset));
}

static void report_memory(void)
{
	for (struct region *region = regions; region < regions + region_count; region++) {
		if (region->registers || !memcmp(region->base, region->seen, region->size))
			continue;
		end_burst();
		for (size_t from = 0, to; from < region->size; from = to + grain) {
			for (to = from; to < region->size && changed_at(region, to);)
				to += unit_at(region, to);
			trace_range("mem", region, from, to);
		}
		memcpy(region->seen, region->base, region->size);
	}
}

void report_changes(void)
{
	if (quiet)
		return;
	report_memory();
	end_burst();
}

/* Accepts the present contents without printing them: for bytes the scenario itself supplied. */
void forget_changes(void)
{
	for (struct region *region = regions; region < regions + region_count; region++)
		if (!region->registers)
			memcpy(region->seen, region->base, region->size);
}

/* While quiet, nothing is recorded and the driver runs at full speed. */
void set_quiet(bool on)
{
	for (struct region *region = regions; region < regions + region_count; region++)
		if (region->registers)
			mprotect(region->base, region->size, PROT_READ | (on ? PROT_WRITE : 0));
	forget_changes();
	quiet = on;
}

/* No single store is wider than a cache line. */
static size_t words_in_reach(void)
{
	size_t room = stepping_region->base + stepping_region->size - (uint8_t *)stepping_target;

	return (room < LINE ? room : LINE) / 4;
}

/* Both handlers interrupt only a driver's register store, never stdio, so they may print. */
static void before_store(int number, siginfo_t *info, void *context)
{
	uint8_t *address = info->si_addr;
	const struct region *region = regions;

	while (region < regions + region_count &&
	       !(region->registers && address >= region->base && address < region->base + region->size))
		region++;
	if (region == regions + region_count)
		fail("the driver crashed: it used the address %p", (void *)address);
	report_memory();
	stepping_region = region;
	stepping_target = (uint32_t *)address;
	mprotect(region->base, region->size, PROT_READ | PROT_WRITE);
	for (size_t i = 0; i < words_in_reach(); i++)
		stepping_target[i] = FILLER;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

static void after_store(int number, siginfo_t *info, void *context)
{
	const struct region *region = stepping_region;
	size_t words = words_in_reach();

	while (words > 1 && stepping_target[words - 1] == FILLER)
		words--;
	add_store(region, (uint8_t *)stepping_target - region->base, 4 * words);
	mprotect(region->base, region->size, PROT_READ);
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

void start_watching(void)
{
	watching = true;
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = before_store, .sa_flags = SA_SIGINFO }, NULL);
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = after_store, .sa_flags = SA_SIGINFO }, NULL);
}
