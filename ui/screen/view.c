#include "screen/view.h"

#include <sys/param.h>

#include "screen/live_listing.h"

enum status view_set_filter(struct view *view, const char *filter, bool all, struct error *error)
{
	struct query query;
	enum status status;

	if (!view->ops->set_query)
		return fail(error, STATUS_USAGE,
			    "there is nothing to filter here; go back to a table or the log");
	status = query_parse_typed(&query, view->table, all, filter ?: "", error);
	if (!status) {
		string_replace(&view->filter, filter && *filter ? filter : NULL);
		view->all = all;
		view->ops->set_query(view, &query);
	}
	query_free(&query);
	return status;
}

void view_free(struct view *view)
{
	free(view->filter);
	view->ops->free(view);
	free(view);
}

size_t move_index(size_t index, size_t count, size_t page, enum move move)
{
	const size_t last = count ? count - 1 : 0;
	const size_t step = move == MOVE_UP || move == MOVE_DOWN ? 1 : MAX(page, 1);

	switch (move) {
	case MOVE_UP:
	case MOVE_PAGE_UP:
		return index - MIN(index, step);
	case MOVE_DOWN:
	case MOVE_PAGE_DOWN:
		return MIN(index + step, last);
	case MOVE_TOP:
		return 0;
	case MOVE_BOTTOM:
		return last;
	default:
		return index;
	}
}

size_t scroll_to(size_t top, size_t index, size_t count, size_t height)
{
	top = MIN(top, count - MIN(count, height));
	if (index < top)
		return index;
	return height && index >= top + height ? index + 1 - height : top;
}
