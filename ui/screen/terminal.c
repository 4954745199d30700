#include "screen/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <langinfo.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "screen/output.h"

enum {
	ESCAPE_DELAY_MS = 25,
	ESCAPE = 0x1b,
	DELETE = 0x7f,
	/* The usual cyan and green are too pale for white; these are as far from it as from black.
	 */
	PALETTE_SIZE = 256,
	MID_CYAN = 31,
	MID_GREEN = 28,
};

/* On the terminal's own background, in colours that read on light and dark alike. */
static const struct {
	short color;
	short from_palette; /* in place of `color`, if not 0 */
	attr_t with_color;
	attr_t without;
} styles[STYLE_COUNT] = {
	[STYLE_PLAIN] = { -1, 0, A_NORMAL, A_NORMAL },
	[STYLE_DIM] = { -1, 0, A_DIM, A_NORMAL },
	[STYLE_STRONG] = { -1, 0, A_BOLD, A_BOLD },
	[STYLE_NAME] = { COLOR_CYAN, MID_CYAN, A_NORMAL, A_NORMAL },
	[STYLE_GOOD] = { COLOR_GREEN, MID_GREEN, A_NORMAL, A_NORMAL },
	[STYLE_WARNING] = { COLOR_MAGENTA, 0, A_BOLD, A_BOLD },
	[STYLE_ERROR] = { COLOR_RED, 0, A_BOLD, A_BOLD },
	[STYLE_BAR] = { -1, 0, A_BOLD | A_UNDERLINE, A_UNDERLINE },
};

static const char *const glyphs[GLYPH_COUNT][2] = {
	[GLYPH_RULE] = { "─", "-" },	  [GLYPH_DOT] = { "·", "|" },
	[GLYPH_ASCENDING] = { "▲", "^" }, [GLYPH_DESCENDING] = { "▼", "v" },
	[GLYPH_MORE] = { "…", "~" },	  [GLYPH_CRUMB] = { "›", ">" },
};

static const struct {
	int code;
	const char *name;
} special_keys[] = {
	{ KEY_UP, "Up" },	  { KEY_DOWN, "Down" },	   { KEY_LEFT, "Left" },
	{ KEY_RIGHT, "Right" },	  { KEY_HOME, "Home" },	   { KEY_END, "End" },
	{ KEY_PPAGE, "PageUp" },  { KEY_NPAGE, "PageDown" }, { KEY_DC, "Delete" },
	{ KEY_IC, "Insert" },	  { KEY_BTAB, "BackTab" }, { KEY_ENTER, "Enter" },
	{ KEY_BACKSPACE, "Backspace" },
}, named_characters[] = {
	{ '\r', "Enter" }, { '\n', "Enter" },	   { '\t', "Tab" },	    { ESCAPE, "Esc" },
	{ ' ', "Space" },  { '\b', "Backspace" }, { DELETE, "Backspace" },
};

static struct {
	SCREEN *screen;
	bool ascii;
	bool color;
	bool has_told_of_resize;
	bool wants_cursor;
	int cursor_y;
	int cursor_x;
	struct termios modes; /* as they were found */
	WINDOW *kept;
	int kept_from_lines;
} terminal;

static const nanoseconds stall_patience = 2 * SECOND;
static volatile sig_atomic_t was_resized;

const char *glyph(enum glyph which)
{
	return glyphs[which][terminal.ascii];
}

static void restore_and_crash(int number)
{
	/* Not safe in a handler, but the process is lost anyway. */
	output_close(); /* NOLINT(bugprone-signal-handler) */
	endwin(); /* NOLINT(bugprone-signal-handler) */
	raise(number);
}

static void restore_on_crash(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGQUIT };
	const struct sigaction action = { .sa_handler = restore_and_crash,
					  .sa_flags = (int)SA_RESETHAND };

	array_each(number, crashes)
		sigaction(*number, &action, NULL);
}

static void note_resize(int number)
{
	was_resized = true;
}

enum status terminal_open(bool ascii, bool color, struct error *error)
{
	/* Curses' own handler would ask for the size while the output is diverted. */
	sigaction(SIGWINCH, &(struct sigaction){ .sa_handler = note_resize }, NULL);
	tcgetattr(STDOUT_FILENO, &terminal.modes);
	terminal.screen = newterm(NULL, stdout, stdin);
	if (terminal.screen && !tigetstr("cup"))
		terminal_close();
	if (!terminal.screen)
		return fail(error, STATUS_USAGE,
			    "cannot draw on a terminal of type '%s'; set TERM (xterm suits most), "
			    "or use --shell",
			    getenv("TERM") ?: "");
	restore_on_crash();
	raw();
	nonl();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	idlok(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	/* Otherwise curses abandons a repaint whenever a key is waiting. */
	typeahead(-1);
	terminal.ascii = ascii || strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
	terminal.color = color && has_colors() && start_color() == OK && use_default_colors() == OK;
	for (short style = 1; terminal.color && style < STYLE_COUNT; style++) {
		if (COLORS == PALETTE_SIZE && styles[style].from_palette)
			init_pair(style, styles[style].from_palette, -1);
		else
			init_pair(style, styles[style].color, -1);
	}
	return STATUS_OK;
}

void terminal_close(void)
{
	terminal_keep_rows(0);
	output_divert();
	endwin();
	output_resume();
	/* The switches and the recording must not wait for a terminal that has stalled. */
	output_drain(stall_patience);
	output_close();
	tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.modes);
	delscreen(terminal.screen);
	terminal.screen = NULL;
}

/* Curses' own handler for the signal leaves and re-enters the screen. */
void terminal_suspend(void)
{
	output_drain(stall_patience);
	kill(0, SIGTSTP);
	was_resized = true;
}

void terminal_repaint(void)
{
	clearok(curscr, true);
}

void terminal_take_mouse(bool taken)
{
	mousemask(taken ? BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED :
			  0,
		  NULL);
	/* Otherwise curses holds each press back, to see whether a second follows. */
	mouseinterval(0);
}

void terminal_keep_rows(size_t count)
{
	if (terminal.kept)
		delwin(terminal.kept);
	terminal.kept = count ? newpad((int)count, COLS) : NULL;
	terminal.kept_from_lines = LINES;
	if (terminal.kept)
		copywin(stdscr, terminal.kept, 0, 0, 0, 0, (int)count - 1, COLS - 1, false);
}

size_t terminal_draw_kept_rows(void)
{
	if (!terminal.kept || getmaxx(terminal.kept) != COLS || terminal.kept_from_lines != LINES)
		return 0;
	copywin(terminal.kept, stdscr, 0, 0, 0, 0, getmaxy(terminal.kept) - 1, COLS - 1, false);
	return (size_t)getmaxy(terminal.kept);
}

struct area terminal_begin_frame(void)
{
	struct winsize size;

	if (was_resized) {
		was_resized = terminal.has_told_of_resize = false;
		if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
			resize_term(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
	erase();
	terminal.wants_cursor = false;
	return (struct area){ 0, (size_t)LINES, (size_t)COLS };
}

void terminal_show_cursor(size_t y, size_t x)
{
	terminal.wants_cursor = true;
	terminal.cursor_y = (int)y;
	terminal.cursor_x = (int)x;
}

void terminal_end_frame(void)
{
	output_divert();
	curs_set(terminal.wants_cursor);
	if (terminal.wants_cursor)
		move(terminal.cursor_y, terminal.cursor_x);
	else
		move(LINES - 1, COLS - 1);
	refresh();
	output_resume();
}

bool terminal_flush(void)
{
	return output_flush();
}

size_t terminal_bytes_sent(void)
{
	return output_total();
}

static void set_style(enum style style, bool selected)
{
	/* One colour across a selection, so that it reads as a bar. */
	const bool colored = terminal.color && !selected;
	const attr_t attributes = colored ? styles[style].with_color : styles[style].without;

	attr_set(attributes | (selected ? A_REVERSE : 0), (short)(colored ? style : 0), NULL);
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
	size_t length;
	char *shown;

	if (pen->skip) {
		const size_t width = string_width(text);

		text += string_fit(text, pen->skip);
		pen->skip -= width < pen->skip ? width : pen->skip;
	}
	if (pen->x >= (size_t)COLS || pen->y >= (size_t)LINES)
		return;
	length = string_fit(text, (size_t)COLS - pen->x);
	shown = memcpy(allocate(length + 1), text, length);
	set_style(style, pen->selected);
	mvaddstr((int)pen->y, (int)pen->x, shown);
	pen->x = text[length] ? (size_t)COLS : pen->x + string_width(shown);
	free(shown);
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	struct text printable = {};
	char formatted[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(formatted, sizeof(formatted), format, arguments);
	va_end(arguments);
	text_add_printable(&printable, formatted);
	pen_write(pen, style, text_string(&printable));
	text_free(&printable);
}

void pen_write_line(struct pen *pen, const struct line *line)
{
	for (size_t index = 0; index < line->count; index++)
		pen_write(pen, line->spans[index].style, line->spans[index].text);
}

static void repeat(struct pen *pen, enum style style, const char *cell, size_t count)
{
	struct text run = {};

	while (count--)
		text_add(&run, cell);
	pen_write(pen, style, text_string(&run));
	text_free(&run);
}

void pen_pad(struct pen *pen, enum style style, size_t cells)
{
	repeat(pen, style, " ", cells);
}

void pen_fill(struct pen *pen, enum style style, const char *cell)
{
	pen->skip = 0;
	repeat(pen, style, cell, pen->x < (size_t)COLS ? (size_t)COLS - pen->x : 0);
}

static void name_special_key(struct key *key, int code)
{
	const int function_keys = 24;

	array_each(special, special_keys) {
		if (special->code == code)
			snprintf(key->name, sizeof(key->name), "%s", special->name);
	}
	if (code > KEY_F0 && code <= KEY_F(function_keys))
		snprintf(key->name, sizeof(key->name), "F%d", code - KEY_F0);
}

static void name_character(struct key *key, wchar_t character)
{
	_Static_assert(sizeof(key->name) > MB_LEN_MAX, "a name holds any one character");

	key->character = character;
	array_each(named, named_characters) {
		if (named->code == character) {
			snprintf(key->name, sizeof(key->name), "%s", named->name);
			return;
		}
	}
	if (character < ' ')
		snprintf(key->name, sizeof(key->name), "C-%c", character + 'a' - 1);
	else if (wctomb(key->name, character) < 0)
		key->character = 0;
}

static struct mouse read_mouse(void)
{
	MEVENT event;

	if (getmouse(&event) != OK || event.y < 0 || event.x < 0)
		return (struct mouse){};
	return (struct mouse){ event.bstate & BUTTON1_PRESSED ? MOUSE_CLICK :
			       event.bstate & BUTTON4_PRESSED ? MOUSE_WHEEL_UP :
			       event.bstate & BUTTON5_PRESSED ? MOUSE_WHEEL_DOWN :
								MOUSE_NONE,
			       (size_t)event.y, (size_t)event.x };
}

bool terminal_read_key(struct key *key)
{
	wint_t code;
	wint_t next;
	int kind;

	*key = (struct key){};
	if (was_resized && !terminal.has_told_of_resize) {
		terminal.has_told_of_resize = true;
		return true;
	}
	kind = get_wch(&code);
	if (kind == OK && code == ESCAPE) {
		const int next_kind = get_wch(&next);

		key->meta = next_kind != ERR;
		kind = key->meta ? next_kind : kind;
		code = key->meta ? next : code;
	}
	if (kind == KEY_CODE_YES && code == KEY_MOUSE)
		key->mouse = read_mouse();
	else if (kind == KEY_CODE_YES)
		name_special_key(key, (int)code);
	else if (kind == OK)
		name_character(key, (wchar_t)code);
	return kind != ERR;
}
