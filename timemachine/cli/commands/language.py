"""The command that shows or sets the app's language."""

import click

from timemachine.cli.context import Context, command
from timemachine.service import settings
from timemachine.system import language
from timemachine.system.language import _


@command("language")
@click.argument("code", type=click.Choice([language.SYSTEM, *language.NAMES]), required=False)
def choose_language(context: Context, code: str | None) -> None:
    """Show or set the language. German and Spanish are machine-translated."""
    if code:
        settings.choose_language(code)
        language.reload()
    context.answer(
        lambda: {"setting": language.chosen(), "language": language.in_use()},
        lambda: [_("The language is {language}.").format(language=language.NAMES[language.in_use()])],
    )


COMMANDS = (choose_language,)
