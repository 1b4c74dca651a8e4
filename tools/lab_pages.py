"""Write each lab's tasks into its docs page, from the text that lab_mode=prepare prints."""

import re
import textwrap
from pathlib import Path

from ansible_collections.headroom.k8s.plugins.module_utils._labs.catalog import LAB_NAMES, lab_named

DOCS = Path(__file__).resolve().parent.parent / "docs"
TASKS = re.compile(r"(?<=<!-- tasks -->\n).*(?=<!-- /tasks -->)", re.DOTALL)


def page_of(name: str) -> Path:
    return DOCS / f"lab-{name}.md"


def updated_page(name: str) -> str:
    sections = []
    for number, step in enumerate(lab_named(name).steps, 1):
        files = ", ".join(f"`{file}`" for file in step.files) or "none"
        paragraphs = [step.task, f"*Hint:* {step.hint}", f"*Files:* {files}"]
        wrapped = [textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False) for text in paragraphs]
        sections += [f"### {number}. `{step.name}`: {step.title}", *wrapped]
    return TASKS.sub(lambda _: "\n" + "\n\n".join(sections) + "\n\n", page_of(name).read_text())


if __name__ == "__main__":
    for lab in LAB_NAMES:
        if page_of(lab).exists():
            page_of(lab).write_text(updated_page(lab))
