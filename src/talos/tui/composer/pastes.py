"""Large pastes, folded into a short mark so that the draft stays readable and quick."""

import re

MARK = re.compile(r"\[Pasted #\d+: [\d,]+ (?:lines|characters)\]")
FOLD_LINES, FOLD_CHARACTERS = 10, 1_500


class Pastes:
    """A paste is kept after its mark is deleted, since undo can bring the mark back."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def fold(self, text: str) -> str:
        """What stands for `text` in the draft: itself, if it is small."""
        lines = text.rstrip("\n").count("\n") + 1
        if lines <= FOLD_LINES and len(text) <= FOLD_CHARACTERS:
            return text
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        mark = f"[Pasted #{len(self.texts) + 1}: {size}]"
        self.texts[mark] = text
        return mark

    def unfold(self, draft: str) -> str:
        return MARK.sub(lambda match: self.texts.get(match[0], match[0]), draft)

    def spans(self, line: str) -> list[tuple[int, int]]:
        return [match.span() for match in MARK.finditer(line) if match[0] in self.texts]
