"""A page as one piece of HTML, which loads nothing from anywhere else."""

import secrets
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup


def render(name: str, /, **values: object) -> str:
    """Fill in data/NAME.html. Only scripts with its nonce run, so a tag could do nothing even if it became markup."""
    environment = Environment(loader=PackageLoader(__package__, "data"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(f"{name}.html").render(nonce=secrets.token_urlsafe(12), asset=_asset, **values)


def _asset(path: str, package: str = __package__) -> Markup:
    return Markup(files(package).joinpath(path).read_text(encoding="utf-8"))
