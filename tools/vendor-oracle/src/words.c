/* Splits a scenario command into words and hands them out, so that a misspelt one is left over. */
#include "oracle.h"
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct words split_words(char *text)
{
	struct words words = { 0 };

	for (char *word; (word = strsep(&text, " \t"));) {
		if (!*word)
			continue;
		if (words.count == COUNT_OF(words.word))
			fail("too many words in one command");
		words.word[words.count++] = word;
	}
	return words;
}

static char *take(struct words *words, unsigned i)
{
	char *word = words->word[i];

	memmove(&words->word[i], &words->word[i + 1], (--words->count - i) * sizeof word);
	return word;
}

char *take_first(struct words *words)
{
	if (!words->count)
		fail("the command ends too early");
	return take(words, 0);
}

static unsigned find_value(const struct words *words, const char *key)
{
	size_t length = strlen(key);
	unsigned i = 0;

	while (i < words->count && (strncmp(words->word[i], key, length) || words->word[i][length] != '='))
		i++;
	return i;
}

bool has_value(const struct words *words, const char *key)
{
	return find_value(words, key) < words->count;
}

char *take_value(struct words *words, const char *key)
{
	return has_value(words, key) ? take(words, find_value(words, key)) + strlen(key) + 1 : NULL;
}

bool take_flag(struct words *words, const char *flag)
{
	for (unsigned i = 0; i < words->count; i++)
		if (!strcmp(words->word[i], flag))
			return take(words, i);
	return false;
}

uint64_t parse_number(const char *text)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (errno || end == text || *end)
		fail("'%s' is not a number", text);
	return value;
}

uint64_t take_number(struct words *words, const char *key, uint64_t fallback)
{
	const char *text = take_value(words, key);

	return text ? parse_number(text) : fallback;
}

size_t parse_bytes(const char *word, uint8_t *bytes, size_t at, size_t size)
{
	for (const char *digit = word; *digit; digit += 2) {
		if (at >= size || !isxdigit(digit[0]) || !isxdigit(digit[1]))
			fail("'%s' is not hex, or runs past the %zu-byte entry", word, size);
		sscanf(digit, "%2hhx", &bytes[at++]);
	}
	return at;
}

size_t parse_name(const char *name, const char *const *names, size_t count, const char *kind)
{
	for (size_t i = 0; i < count; i++)
		if (names[i] && !strcmp(names[i], name))
			return i;
	fail("unknown %s '%s'", kind, name);
}

void expect_end(const struct words *words)
{
	if (words->count)
		fail("unexpected '%s'", words->word[0]);
}
