"""The templates of HTML pages. Whatever is filled in stays text."""

from jinja2 import Environment, PackageLoader, Template


def template(name: str) -> Template:
    return Environment(loader=PackageLoader("gazecast.reports"), autoescape=True, trim_blocks=True).get_template(name)
