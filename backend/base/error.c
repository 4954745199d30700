#include <rdmascope/error.h>

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
	const struct error cause = *error;
	struct error prefix;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(prefix.text, sizeof(prefix.text), format, arguments);
	va_end(arguments);
	error_set(error, "%s%s", prefix.text, cause.text);
}
