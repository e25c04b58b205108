// SPDX-License-Identifier: GPL-2.0-only
/* A finding's events as an SVG: a lane for each kind, time from left to right. */
#include <inttypes.h>
#include <sys/param.h>

#include "report/html.h"
#include "report/schema.h"
#include "util/text.h"

#define LABEL_WIDTH 128
#define FULL_WIDTH 800
#define LANE_HEIGHT 28
#define MARGIN 8
#define NARROWEST_STEP 17
#define WIDEST_STEP 90

/* Shapes are centred on the origin. Each fate differs in more than colour. */
#define BOX "d=\"M-6-6h12v12h-12z\"/>"
#define DOT "<circle r=\"5\"/>"

static const struct {
	const char *label;
	const char *shape;
	bool ruled; /* a line through all lanes: what came before it matters */
} kinds[] = {
	[EVENT_WRITE] = { "data writes", "<path " BOX, false },
	[EVENT_METADATA] = { "metadata writes", "<path " BOX, false },
	[EVENT_FLUSH] = { "flushes", "<path d=\"M-2-8h4v16h-4z\"/>", true },
	[EVENT_ACK] = { "acknowledgements", "<path d=\"M0-7l7 7-7 7-7-7z\"/>",
			false },
	[EVENT_INPUT] = { "far end", "<path d=\"M-5-6l11 6-11 6z\"/>", false },
	[EVENT_WAKE] = { "wake-ups", "<path d=\"M0-6l6 11h-12z\"/>", false },
	[EVENT_POLL] = { "polls", "<circle class=\"hollow\" r=\"5\"/>", false },
	[EVENT_CALL] = { "calls", DOT, false },
	[EVENT_FAULT] = { "fault", "<path d=\"M3-9l-9 10h5l-2 8 9-10h-5z\"/>",
			  true },
	[EVENT_NOTE] = { "notes", DOT, false },
};

static const struct {
	const char *label;
	const char *shape;
} fates[] = {
	[FATE_DURABLE] = { "durable", "<path " BOX },
	[FATE_KEPT] = { "not flushed, but kept",
			"<path class=\"hollow\" " BOX "<circle r=\"2\"/>" },
	[FATE_LOST] = { "lost", "<path class=\"hollow\" " BOX
				"<path d=\"M-6-6l12 12m0-12l-12 12\"/>" },
	[FATE_TORN] = { "torn", "<path class=\"hollow\" " BOX
				"<path d=\"M-6-6h12l-12 12z\"/>" },
	[FATE_FAILED] = { "failed",
			  "<path stroke-width=\"3\" d=\"M-5-5l10 10m0-10l-10 10\"/>" },
};

struct layout {
	int lane_y[ARRAY_SIZE(kinds)]; /* 0: no such event */
	bool has_fate[ARRAY_SIZE(fates)];
	int height, width, step;
};

static struct layout lay_out(const struct finding *finding)
{
	struct layout layout = { .height = MARGIN };
	int count = (int)finding->nr_events;

	for (int i = 0; i < count; i++) {
		layout.lane_y[finding->events[i].kind] = 1;
		layout.has_fate[finding->events[i].fate] = true;
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (!layout.lane_y[kind])
			continue;
		layout.lane_y[kind] = layout.height + LANE_HEIGHT / 2;
		layout.height += LANE_HEIGHT;
	}
	layout.height += MARGIN;
	layout.step =
		MAX(NARROWEST_STEP, MIN(WIDEST_STEP, FULL_WIDTH / (count + 1)));
	layout.width = layout.step * (count + 1);
	return layout;
}

static void put_mark(FILE *out, const struct layout *layout,
		     const struct report_event *event, int x)
{
	bool is_write = event->kind == EVENT_WRITE ||
			event->kind == EVENT_METADATA;
	bool by_fate = event->fate == FATE_FAILED || (event->fate && is_write);
	int y = layout->lane_y[event->kind];

	fprintf(out,
		"<g class=\"mark %s %s\" transform=\"translate(%d %d)\"><title>",
		event_kind_names[event->kind], event_fate_names[event->fate], x,
		y);
	text_put_markup(out, event->text ?: event_kind_names[event->kind]);
	if (event->fate)
		fprintf(out, " (%s)", fates[event->fate].label);
	fputs("</title>", out);
	if (kinds[event->kind].ruled)
		fprintf(out, "<path class=\"rule\" d=\"M0 %dv%d\"/>",
			MARGIN - y, layout->height - 2 * MARGIN);
	fprintf(out, "%s</g>\n",
		by_fate ? fates[event->fate].shape : kinds[event->kind].shape);
}

static void put_chart(FILE *out, const struct layout *layout,
		      const struct finding *finding)
{
	fprintf(out,
		"<div class=\"timeline\"><svg width=\"%d\" height=\"%d\">\n",
		LABEL_WIDTH, layout->height);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		if (layout->lane_y[kind])
			fprintf(out, "<text x=\"%d\" y=\"%d\">%s</text>\n",
				MARGIN, layout->lane_y[kind] + 4,
				kinds[kind].label);
	fputs("</svg><div class=\"scroll\">", out);
	fprintf(out,
		"<svg width=\"%d\" height=\"%d\" role=\"img\" aria-label=\"timeline\">\n",
		layout->width, layout->height);
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		if (layout->lane_y[kind])
			fprintf(out, "<path class=\"lane\" d=\"M0 %dh%d\"/>\n",
				layout->lane_y[kind], layout->width);
	for (int i = 0; i < (int)finding->nr_events; i++)
		put_mark(out, layout, &finding->events[i],
			 (i + 1) * layout->step);
	fputs("</svg></div></div>\n", out);
}

static void put_legend(FILE *out, const struct layout *layout)
{
	fputs("<p class=\"legend soft\">", out);
	for (size_t fate = FATE_DURABLE; fate < ARRAY_SIZE(fates); fate++) {
		if (!layout->has_fate[fate])
			continue;
		fputs("<span><svg width=\"16\" height=\"16\" viewBox=\"-8 -8 16 16\">",
		      out);
		fprintf(out, "<g class=\"mark %s\">%s</g></svg> %s</span> ",
			event_fate_names[fate], fates[fate].shape,
			fates[fate].label);
	}
	fputs("<span>In order, not to scale. Point at a mark for details.</span></p>\n",
	      out);
}

static void put_table(FILE *out, const struct finding *finding)
{
	fputs("<details><summary>The events as a list</summary><table>\n", out);
	for (size_t i = 0; i < finding->nr_events; i++) {
		const struct report_event *event = &finding->events[i];
		const char *kind = event_kind_names[event->kind];

		fprintf(out, "<tr><td class=\"tight %s\">%s</td><td><code>",
			kind, kind);
		text_put_markup(out, event->text ?: "");
		fprintf(out,
			"</code></td><td class=\"tight %s\">%s</td></tr>\n",
			event_fate_names[event->fate],
			fates[event->fate].label ?: "");
	}
	fputs("</table></details>\n", out);
}

void html_timeline(FILE *out, const struct finding *finding)
{
	struct layout layout = lay_out(finding);

	if (!finding->nr_events)
		return;
	fputs("<h3>Timeline", out);
	if (finding->events_total > finding->nr_events)
		fprintf(out,
			" <span class=\"soft\">(%zu of %" PRIu64
			" events)</span>",
			finding->nr_events, finding->events_total);
	fputs("</h3>\n", out);
	put_chart(out, &layout, finding);
	put_legend(out, &layout);
	put_table(out, finding);
}
