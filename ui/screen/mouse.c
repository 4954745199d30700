/* The mouse acts on what the last picture had under it. */
#include "screen/screen.h"

void screen_add_button(struct screen *screen, const struct pen *pen, size_t left,
		       const char *command)
{
	vector_push(&screen->places.buttons,
		    (struct button){ pen->y, left, pen->x,
				     arena_string(&screen->places.arena, command) });
}

void screen_forget_places(struct screen *screen)
{
	vector_free(&screen->places.buttons);
	arena_free(&screen->places.arena);
	screen->places = (struct places){};
}

static bool holds(struct area area, size_t y)
{
	return y >= area.top && y < area.top + area.height;
}

void screen_handle_mouse(struct screen *screen, const struct mouse *mouse)
{
	const bool in_log = holds(screen->places.log, mouse->y);
	const struct area area = in_log ? screen->places.log : screen->places.main;
	struct view *view = in_log ? screen->log : screen_main_view(screen);
	const bool had_focus = view == screen_focused_view(screen);

	vector_each(button, &screen->places.buttons) {
		if (mouse->action == MOUSE_CLICK && mouse->y == button->y &&
		    mouse->x >= button->left && mouse->x < button->right) {
			screen_run_line(screen, button->command);
			return;
		}
	}
	if (!holds(area, mouse->y))
		return;
	screen_focus_log(screen, in_log);
	if (mouse->action != MOUSE_CLICK)
		view->ops->move(view,
				mouse->action == MOUSE_WHEEL_UP ? MOVE_WHEEL_UP : MOVE_WHEEL_DOWN);
	else if (view->ops->click(view, mouse->y - area.top, mouse->x) && had_focus)
		screen_run_line(screen, "open");
}
