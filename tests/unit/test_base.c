/* Printable text, units, names and the map. */
#include <locale.h>
#include <time.h>

#include "base/map.h"
#include "base/sort.h"
#include "harness.h"
#include "text/json_writer.h"

Test(text, only_harmless_characters_are_printed)
{
	static const char *const cases[][2] = {
		{ "caf\xc3\xa9 \xe6\x97\xa5", "caf\xc3\xa9 \xe6\x97\xa5" },
		{ "\x1b[2J\a\t\n\x7f", "\\x1b[2J\\x07\\x09\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" }, /* CSI */
		{ "\xe2\x80\x8f", "\\xe2\\x80\\x8f" }, /* a right-to-left mark */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
		{ "\xc0\xaf", "\\xc0\\xaf" }, /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
		{ "\xe6\x97", "\\xe6\\x97" },
	};
	struct text text = {};

	cr_assert_not_null(setlocale(LC_CTYPE, "C.UTF-8"));
	array_each(each, cases) {
		text_add_printable(&text, (*each)[0]);
		expect_text(&text, (*each)[1]);
	}
	cr_expect_eq(string_width(cases[0][0]), 7);
	cr_expect_eq(string_fit(cases[0][0], 6), strlen("caf\xc3\xa9 "));
	text_restrict_to_ascii();
	text_add_printable(&text, "\xc3\xa9");
	expect_text(&text, "\\xc3\\xa9");
}

Test(json, strings_are_valid_and_harmless)
{
	static const char *const cases[][2] = {
		{ "", "\"\"" },
		{ "a/b caf\xc3\xa9", "\"a/b caf\xc3\xa9\"" },
		{ "\"\\\b\f\n\r\t", "\"\\\"\\\\\\b\\f\\n\\r\\t\"" },
		{ "\x01\x1b\x7f\xc2\x9b\xc2\xa0", "\"\\u0001\\u001b\\u007f\\u009b\xc2\xa0\"" },
		{ "\xff\xed\xa0\x80\xc3", "\"\\\\xff\\\\xed\\\\xa0\\\\x80\\\\xc3\"" },
	};
	struct text json = {};

	array_each(each, cases) {
		json_add_string(&json, NULL, (*each)[0]);
		expect_text(&json, (*each)[1]);
	}
	json_open(&json, NULL, '{');
	json_add_string(&json, "absent", NULL);
	json_add_string(&json, "a\"", "[");
	json_open(&json, "b", '[');
	json_add_number(&json, NULL, UINT64_MAX);
	json_add_number(&json, NULL, 0);
	expect_text(&json, "{\"a\\\"\":\"[\",\"b\":[18446744073709551615,0");
}

Test(sort, every_bit_counts_and_ties_keep_their_order)
{
	struct ranked items[2 * 64];

	for (size_t index = 0; index < ARRAY_SIZE(items); index++)
		items[index] = (struct ranked){ UINT64_C(1) << index * 5 % 64, .index = index };
	sort_by_rank(items, ARRAY_SIZE(items));
	for (size_t bit = 0; bit < 64; bit++) {
		cr_expect_eq(items[2 * bit].rank, UINT64_C(1) << bit);
		cr_expect_eq(items[2 * bit].index + 64, items[2 * bit + 1].index);
	}
}

Test(units, sizes)
{
	static const struct {
		const char *typed;
		uint64_t bytes;
		const char *shown;
	} cases[] = {
		{ "0", 0, "0" },
		{ "010", 10, "10" },
		{ "0x400", 1024, "1K" },
		{ "1.5k", 1536, "1.5K" },
		{ "2MiB", 2 << 20, "2M" },
		{ "5G", 5ULL << 30, "5G" },
		{ "2048T", 1ULL << 51, "2048T" },
	};
	static const char *const bad[] = { "",	 "K",	"-1", "1.5",	  "1e3",
					   "0x", "1KK", " 1", "16777216T" };
	struct text text = {};
	uint64_t bytes;

	array_each(each, cases) {
		cr_expect(parse_size(each->typed, &bytes) && bytes == each->bytes, "%s",
			  each->typed);
		text_add_size(&text, each->bytes);
		expect_text(&text, each->shown);
	}
	array_each(word, bad)
		cr_expect_not(parse_size(*word, &bytes), "%s", *word);
}

Test(units, durations)
{
	static const struct {
		const char *typed;
		nanoseconds length;
		const char *shown;
	} cases[] = {
		{ "250ms", 250 * MILLISECOND, "250ms" },
		{ "1.5", 1500 * MILLISECOND, "1.5s" },
		{ "30s", 30 * SECOND, "30s" },
		{ "1.5m", 90 * SECOND, "1m30s" },
		{ "2h", 2 * HOUR, "2h00m" },
	};
	static const char *const bad[] = { "", "s", "-1", "inf", "1d", "1.2.3", "99999999999h" };
	struct text text = {};
	nanoseconds length;

	array_each(each, cases) {
		cr_expect(parse_duration(each->typed, &length) && length == each->length, "%s",
			  each->typed);
		text_add_duration(&text, each->length);
		expect_text(&text, each->shown);
	}
	array_each(word, bad)
		cr_expect_not(parse_duration(*word, &length), "%s", *word);
}

Test(units, rates_and_clocks)
{
	static const double rates[] = { 0, 0.25, 999.4, 999.6, 2613, 4.2e9 };
	struct text text = {};

	array_each(rate, rates) {
		text_add_scaled(&text, *rate);
		text_add_char(&text, ' ');
	}
	expect_text(&text, "0 0.25 999 1k 2.61k 4.2G ");
	setenv("TZ", "XXX3:30", 1);
	tzset();
	text_add_iso_time(&text, 24 * HOUR + 5 * MICROSECOND);
	expect_text(&text, "1970-01-01T20:30:00.000005-03:30");
}

Test(names, tables_are_unambiguous)
{
	cr_assert_not_null(names_at(0));
	for (size_t index = 0; names_at(index); index++) {
		const struct names *names = names_at(index);

		vector_each(entry, &names->entries)
			cr_expect_eq(names_by_value(names, entry->value), entry,
				     "%s repeats the value of %s", names->kind, entry->name);
	}
}

Test(map, agrees_with_an_array)
{
	enum {
		KEYS = 700,
		STEPS = 100000
	};
	static char values[STEPS];
	void *expected[KEYS] = {};
	unsigned int seed = 1;
	struct map map = {};
	size_t wrong = 0;
	size_t count = 0;

	for (size_t step = 0; step < STEPS; step++) {
		const uint64_t index = (uint64_t)rand_r(&seed) % KEYS;
		const uint64_t key = index << 40 | index % 3;

		wrong += map_get(&map, key) != expected[index];
		if (rand_r(&seed) % 2) {
			expected[index] = &values[step];
			map_put(&map, key, expected[index]);
		} else {
			wrong += map_remove(&map, key) != expected[index];
			expected[index] = NULL;
		}
	}
	array_each(value, expected)
		count += *value != NULL;
	cr_expect_eq(wrong, 0);
	cr_expect_eq(map.count, count);
	map_each(slot, &map)
		count -= slot->value == expected[slot->key >> 40];
	cr_expect_eq(count, 0);
	map_free(&map);
}

Test(text, what_follows_a_separator)
{
	cr_expect_str_eq(string_after("a|b|c", '|'), "b|c");
	cr_expect_str_empty(string_after("a|", '|'));
	cr_expect_null(string_after("a", '|'));
}
