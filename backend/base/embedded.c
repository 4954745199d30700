#include "base/embedded.h"

#include <stdio.h>
#include <string.h>

#include <rdmascope/text.h>

static const char blanks[] = " \t";

const struct embedded_file *embedded_find(const char *path)
{
	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		if (strcmp(file->path, path) == 0)
			return file;
	}
	return NULL;
}

static bool open_next_file(struct data_reader *reader, struct arena *arena)
{
	const struct embedded_file *file = reader->file ? reader->file + 1 : embedded_files;

	while (file->path && !starts_with(file->path, reader->folder))
		file++;
	if (!file->path)
		return false;
	reader->file = file;
	reader->rest = arena_slice(arena, (const char *)file->bytes, file->size);
	reader->line_number = 0;
	return true;
}

char *data_next_line(struct data_reader *reader, struct arena *arena)
{
	while (reader->rest || open_next_file(reader, arena)) {
		char *line = strsep(&reader->rest, "\n");

		reader->line_number++;
		line += strspn(line, blanks);
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}

char *data_next_word(char **line)
{
	char *word = *line;
	char *end = word + strcspn(word, blanks);

	*line = end + strspn(end, blanks);
	*end = '\0';
	return word;
}

void data_bug(const struct data_reader *reader, const char *problem)
{
	fprintf(stderr, "rdmascope: %s:%u: %s\n", reader->file->path, reader->line_number, problem);
	abort();
}
