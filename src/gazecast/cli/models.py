from typer import echo

import gazecast


def models() -> None:
    """List the models, with their sources and options."""
    for entry in gazecast.models.catalogue().values():
        echo(f"{entry.name:13} {entry.summary} ({entry.citation})")
        for key, option in entry.options.items():
            choices = f" One of: {', '.join(option.choices)}." * bool(option.choices)
            echo(f"{'':15} :{key}={str(option.default).lower()}  {option.help}{choices}")
