"""Every public call and class can be used from its docstring alone."""

import inspect

import pytest

import gazecast

PUBLIC = [getattr(gazecast, name) for name in gazecast.__all__ if name != "models"]
PUBLIC += [gazecast.models.from_frames, gazecast.models.register, gazecast.models.catalogue, gazecast.models.Model]


@pytest.mark.parametrize("call", list(filter(inspect.isfunction, PUBLIC)), ids=lambda call: call.__name__)
def test_a_call_describes_its_parameters_and_its_result_with_an_example(call):
    text, signature = inspect.getdoc(call), inspect.signature(call)
    headings = [line.split(" :")[0] for line in text.splitlines() if not line.startswith(" ")]
    described = {name.strip("* ") for heading in headings for name in heading.split(",")}
    wanted = {*signature.parameters, "Examples"}
    if signature.return_annotation is not None:
        wanted.add("Returns")
    assert wanted - described == set()


@pytest.mark.parametrize("kind", list(filter(inspect.isclass, PUBLIC)), ids=lambda kind: kind.__name__)
def test_a_class_and_its_methods_are_described(kind):
    members = [member for name, member in vars(kind).items() if not name.startswith("_")]
    methods = [member for member in members if inspect.isfunction(member) or isinstance(member, property)]
    assert [each for each in (kind, *methods) if not each.__doc__] == []
