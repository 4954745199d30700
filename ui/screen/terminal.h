/* The terminal through curses: set-up, styles, drawing and keys. Nothing else includes curses. */
#pragma once

#include <wchar.h>

#include "text/document.h"

enum status terminal_open(bool ascii, bool color, struct error *error);
void terminal_close(void);
void terminal_suspend(void);
void terminal_repaint(void);
/* While it is taken, the terminal's own selection of text needs Shift. */
void terminal_take_mouse(bool taken);

struct area {
	size_t top;
	size_t height;
	size_t width;
};

/* Clears the picture that is being drawn, and returns its size. */
struct area terminal_begin_frame(void);
/* Queues what differs from the last picture, and sends as much as the terminal takes at once. */
void terminal_end_frame(void);
/* Sends more of the queue. Returns whether the terminal has taken all of it. */
bool terminal_flush(void);
size_t terminal_bytes_sent(void);
void terminal_show_cursor(size_t y, size_t x);
/* Keeps the first rows of the picture that is being drawn; with 0, forgets them. */
void terminal_keep_rows(size_t count);
/* Draws them again and returns how many: 0 if there are none for a terminal of this size. */
size_t terminal_draw_kept_rows(void);

/* Writes along one row, clipped to the screen. */
struct pen {
	size_t y;
	size_t x;
	size_t skip; /* cells still to drop, for sideways scrolling */
	bool selected;
};

/* The text must be printable. */
void pen_write(struct pen *pen, enum style style, const char *text);
/* For any text. */
void pen_printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3);
void pen_write_line(struct pen *pen, const struct line *line);
void pen_pad(struct pen *pen, enum style style, size_t cells);
/* Repeats a one-cell string to the end of the row. */
void pen_fill(struct pen *pen, enum style style, const char *cell);

enum glyph {
	GLYPH_RULE,
	GLYPH_DOT,
	GLYPH_ASCENDING,
	GLYPH_DESCENDING,
	GLYPH_MORE,
	GLYPH_CRUMB,
	GLYPH_COUNT,
};

const char *glyph(enum glyph which);

enum mouse_action {
	MOUSE_NONE,
	MOUSE_CLICK,
	MOUSE_WHEEL_UP,
	MOUSE_WHEEL_DOWN,
};

struct mouse {
	enum mouse_action action;
	size_t y;
	size_t x;
};

struct key {
	char name[24]; /* as keymaps spell it, without M- */
	wchar_t character; /* 0 for a key that types none */
	bool meta;
	struct mouse mouse;
};

/* False when no key is waiting. A resize or the mouse comes as a key with an empty name. */
bool terminal_read_key(struct key *key);
