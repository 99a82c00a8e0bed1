"""Holds every result that a test parses to docs/result.schema.json."""
import functools
import json
import pathlib

import fastjsonschema

SCHEMA = pathlib.Path(__file__).resolve().parent.parent / "docs" / "result.schema.json"


@functools.cache
def validator():
    return fastjsonschema.compile(json.loads(SCHEMA.read_text()))


def parse_result(text):
    return validator()(json.loads(text))
