# SPDX-License-Identifier: GPL-2.0-only
# Turns bench.json into reStructuredText: the costs or the comparisons, as $part says.

def figure:
	if fabs >= 100 then round elif fabs >= 10 then (. * 10 | round) / 10
	elif fabs >= 0.1 then (. * 100 | round) / 100 else (. * 1000 | round) / 1000 end | tostring;

def cell:
	(.median | figure) + ((100 * (.upper_quartile - .lower_quartile) / .median | round) as $spread |
		if $spread > 0 then " (\($spread)%)" else "" end);

def table($title; $rows):
	".. csv-table::\($title)", "   :header: " + ($rows[0] | @csv), "", ($rows[1:][] | "   " + @csv), "";

# What varies runs from left to right, as in the plots, unless that makes more lines.
def fewest_lines:
	if length > (.[0] | length) then transpose else . end;

def costs:
	.benchmarks[] | select(.tables != []) |
	"\(.name): \(.summary)" as $heading |
	$heading, "~" * ($heading | length), "", .method, "",
	(.tables[] |
		(select(.plotted) | ".. image:: bench/\(.name).svg", "   :alt: \(.title), by \(.varies)", ""),
		table(" " + .title; [[.varies] + .columns, (.rows[] | [.label, (.cells[] | cell)])] |
			fewest_lines));

def comparisons:
	[.benchmarks[] | select(.comparisons != [])] |
	table(""; [["Benchmark", "Work", "Against", "Unit", "Ratio", "Quartiles", "Pairs"],
		(.[] | .name as $name | .comparisons[] | [$name, .work, .against, .unit, (.ratio.median | figure),
			"\(.ratio.lower_quartile | figure) to \(.ratio.upper_quartile | figure)",
			(.ratio.samples | tostring)])]),
	table(""; [["Benchmark", "Method"], (.[] | [.name, .method])]);

".. Written by scripts/bench-manual.", "",
"Measured by ``\($command)`` on Linux \(.kernel), in a guest with \(.cpus) CPU" +
	(if .cpus > 1 then "s" else "" end) + (if .emulated then ", under emulation" else "" end) +
	". The host: \($host).", "",
if $part == "costs" then costs else comparisons end
