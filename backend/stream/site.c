#include "stream/site.h"

#include <string.h>

#include <rdmascope/units.h>

static char *cut_at(char **rest, const char *separator)
{
	char *piece = *rest;
	char *end = piece ? strstr(piece, separator) : NULL;

	*rest = end ? end + strlen(separator) : NULL;
	if (end)
		*end = '\0';
	return piece;
}

/* file:line [module]function =flags "format" class:NAME */
bool site_parse(char *line, struct site *site)
{
	static const char class_prefix[] = " class:";
	char *place = cut_at(&line, " [");
	uint64_t number;
	char *colon;
	char *end;

	site->module = cut_at(&line, "]");
	site->function = cut_at(&line, " =");
	site->flags = cut_at(&line, " \"");
	colon = strrchr(place, ':');
	/* Quotes inside the format are not escaped. */
	end = line ? strrchr(line, '"') : NULL;
	if (!end || !colon || !parse_number(colon + 1, &number) || number > UINT32_MAX)
		return false;
	*colon = '\0';
	*end++ = '\0';
	site->file = place;
	site->line = (uint32_t)number;
	site->format = line;
	if (starts_with(end, class_prefix))
		site->class = end + strlen(class_prefix);
	else
		site->class = *end ? "" : NULL;
	return true;
}

bool site_flags_print(const char *flags)
{
	return strchr(flags, 'p') != NULL;
}
