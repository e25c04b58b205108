# SPDX-License-Identifier: GPL-2.0-only
# One row of the survey's table, from a program's reports on ext4 and on the model.
def classes: [.findings[].class] | unique;

def verdict:
	if .verdict == "pass" or (.verdict != "fail" and .extra.first_round_left and
		(.inconclusive | startswith("--max-states"))) then "nothing found"
	elif .verdict != "fail" then .verdict
	elif classes | index("data-loss") then "**loses data**"
	else classes | join(", ") | gsub("-"; " ") end;

def keys_of: [.findings[] | .key, (.other_keys // [])[] | split("/")];

def faults: [keys_of[][1]] as $seen | [("power", "fsync", "space", "read") | select(IN($seen[]))];

def words: {
	"write-error-not-collected": "no sync",
	"read-error-ignored": "ignores a failed read",
	"write-error-ignored": "ignores a failed write",
	"truncated-in-place": "truncates in place",
	"removed-too-early": "removes too early"
}[.] // gsub("-"; " ");

def causes: [keys_of[][3] | sub(":.*"; "") | words] | unique;

input as $real | input as $model |
[$name, $version, ($real | (faults | join(", ")), verdict, (causes | join("; "))), ($model | verdict)] |
"   " + @csv
