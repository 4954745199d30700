"""Prints docs/fields.md from the program's own field tables."""

import json
import subprocess
import sys

INTRODUCTION = """\
# Fields

Every field can be a filter, a column and a sort key. The type is that of its JSON value.
`help TABLE` prints the same, and `make docs` writes this page from it. `link`, and the log's
`name`, appear in JSON only when `fields` asks for them."""


def ask(program: str, *topic: str) -> list[dict[str, str]]:
    answer = subprocess.run([program, "-j", "help", *topic], capture_output=True, check=True)
    rows: list[dict[str, str]] = json.loads(answer.stdout)
    return rows


def main(program: str) -> None:
    print(INTRODUCTION)
    for entry in ask(program):
        fields = ask(program, entry["command"])
        if "field" not in fields[0]:
            continue
        print(f"\n## {entry['command']}\n\n{entry['help']}.\n")
        print("| Field | Type | Meaning |\n|---|---|---|")
        for field in fields:
            meaning = field["help"].replace("|", "\\|")
            print(f"| `{field['field']}` | {field['type']} | {meaning} |")


if __name__ == "__main__":
    main(sys.argv[1])
