"""The commands in docs/queries.md print what the page says they do."""
import re
import subprocess

from harness.daemon import ROOT


def test_the_examples_work_as_typed(daemon):
    page = (ROOT / "docs" / "queries.md").read_text()
    examples = re.findall(r"```sh\n(.*?)```\n```\w+\n(.*?)```", page, re.DOTALL)
    assert len(examples) == page.count("```sh")
    script = "echo\n".join(commands for commands, _ in examples)
    printed = subprocess.run(["sh", "-e"], input=script.replace("localhost:8080", daemon.url),
                             capture_output=True, text=True, check=True).stdout
    assert printed.split() == "".join(output for _, output in examples).split()
