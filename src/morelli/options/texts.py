"""How a sheet of reviewed texts is taken back."""

from dataclasses import dataclass

from morelli.options import OptionSet, option


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(OptionSet):
    """Options of `import_texts`."""

    by: str | None = option(None, "Who edited and approved. By default, the name of your login.")
    dry_run: bool = option(False, "Say what the sheet would change, and change nothing.")
