#include <rdmascope/text.h>

#include <wchar.h>

static bool ascii_only;

void text_restrict_to_ascii(void)
{
	ascii_only = true;
}

/* By hand because mbrtowc() follows the locale, and JSON is UTF-8 under LANG=C too. */
size_t utf8_decode(const char *bytes, uint32_t *code_point)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t lead = (uint8_t)bytes[0];
	const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code_point = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	*code_point = lead & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)bytes[i] & 0xc0) != 0x80)
			return 0;
		*code_point = *code_point << 6 | ((uint8_t)bytes[i] & 0x3fU);
	}
	if (*code_point < smallest[length] || *code_point > 0x10ffff ||
	    (*code_point >= 0xd800 && *code_point <= 0xdfff))
		return 0;
	return length;
}

static bool is_plain(char character)
{
	return character >= ' ' && character <= '~';
}

static bool is_printable(uint32_t code_point)
{
	const bool reorders_text = code_point == 0x061c || code_point == 0x200e ||
				   code_point == 0x200f ||
				   (code_point >= 0x2028 && code_point <= 0x202e) ||
				   (code_point >= 0x2066 && code_point <= 0x2069);

	return code_point >= 0xa0 && !ascii_only && !reorders_text &&
	       wcwidth((wchar_t)code_point) >= 0;
}

void text_add_printable(struct text *text, const char *string)
{
	while (*string) {
		uint32_t code_point;
		size_t length = 0;

		while (is_plain(string[length]))
			length++;
		if (!length) {
			length = utf8_decode(string, &code_point);
			if (length && !is_printable(code_point))
				length = 0;
		}
		if (length)
			text_add_bytes(text, string, length);
		else
			text_printf(text, "\\x%02x", (uint8_t)*string);
		string += length ?: 1;
	}
}

bool string_is_printable(const char *string)
{
	for (size_t length; *string; string += length) {
		uint32_t code_point;

		length = utf8_decode(string, &code_point);
		if (!length || (!is_plain(*string) && !is_printable(code_point)))
			return false;
	}
	return true;
}

/* Walks until `limit` cells are used; returns the bytes walked. */
static size_t measure(const char *string, size_t limit, size_t *cells)
{
	size_t offset = 0;

	*cells = 0;
	while (string[offset]) {
		size_t length = 1;
		size_t width = 1;

		if (!is_plain(string[offset])) {
			uint32_t code_point;

			length = utf8_decode(string + offset, &code_point) ?: 1;
			width = (size_t)abs(wcwidth((wchar_t)code_point));
		}
		if (*cells + width > limit)
			break;
		*cells += width;
		offset += length;
	}
	return offset;
}

size_t string_width(const char *string)
{
	size_t plain = 0;
	size_t cells = 0;

	while (is_plain(string[plain]))
		plain++;
	if (string[plain])
		measure(string + plain, SIZE_MAX / 2, &cells);
	return plain + cells;
}

size_t string_fit(const char *string, size_t cells)
{
	size_t used;

	return measure(string, cells, &used);
}
