"""What holds for every answer. `Project.run` checks it for each command that any test runs."""

import re

ANSWERING = {"check", "matrix", "verify", "seal", "audit", "bump", "sweep", "explore", "repro", "report", "faults"}
NO_ANSWER = {"--help", "-h", "--list", "--bug-report"}
WORDS = {
    0: {
        "PASSED",
        "INTACT",
        "READABLE",
        "SEALED",
        "ALLOWED",
        "SAFE",
        "NO CHANGE",
        "NO WORSE",
        "REPRODUCED",
        "KNOWN FAULTS",
    },
    1: {"FAILED", "NOT INTACT", "CONVERTED", "NOT SAFE", "CHANGED", "WORSE"},
    2: {"COULD NOT RUN", "NOT CHECKED", "INCOMPLETE"},
}


def too_wide(lines):
    return [line for line in lines if len(re.sub(r" ?\S*/\S*", "", line)) > 120]


def check(arguments, status, output):
    """`output` may have progress before the answer."""
    if not ANSWERING.intersection(arguments[:1]) or NO_ANSWER.intersection(arguments):
        return
    lines = output.splitlines()
    # A sweep adds its requirement.
    endings = [found[1] for line in lines[-2:] if (found := re.match(r"([A-Z][A-Z ]+)\.( |$)", line))]
    if not endings:
        errors = [number for number, line in enumerate(lines) if line.startswith("Error: ")]
        assert status == 2 and errors, f"neither an answer nor an error:\n{output}"
        assert not too_wide(lines[errors[0] :]), output
        return
    word = endings[-1]
    assert word in WORDS[status], f"{word} with exit status {status}:\n{output}"
    starts = [number for number, line in enumerate(lines) if line.startswith(f"{word}: ")]
    assert starts, f"the first line and the last disagree:\n{output}"
    answer = lines[starts[0] :]
    assert len(answer) <= 40 or "--all" in arguments, output
    assert not too_wide(answer), output
