"""YAML, JSON and OpenCV's XML, parsed into dicts, lists and strings. No tag is ever acted on."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from geo_perception.errors import InputError
from geo_perception.io.calibration.fields import Field

MAX_FILE_BYTES = 2**20
MAX_YAML_DEPTH = 20
MAX_YAML_ALIASES = 100


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError("it is not a file" if path.exists() else "there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES >> 20} MB, too large for a calibration")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is binary or UTF-16; expected a calibration saved as UTF-8 text")
    if not text.strip():
        raise InputError("the file is empty")
    return text


def parse(text: str) -> Field:
    try:
        if re.match(r'\s*\{\s*["/]', text):
            return Field(json.loads(text, object_pairs_hook=_mapping, parse_float=str, parse_int=str))
        if text.lstrip().startswith("<"):
            return Field(_parse_xml(text))
        return Field(_parse_yaml(text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        advice = "; indent with spaces, not tabs" if re.search(r"(?m)^ *\t", text) else ""
        raise InputError(f"line {line} is not valid YAML: {error.problem}{advice}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ElementTree.ParseError, ValueError, OverflowError) as error:
        raise InputError(f"it can't be parsed: {error}") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None


def _mapping(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise InputError("a field's name is a list or group; expected text")
        if key in mapping:
            raise InputError(f"the field {key[:60]} appears twice; remove one")
        mapping[key] = value
    return mapping


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text, since YAML 1.1 takes 1e-3 for a word and 010 for eight."""

    depth = aliases = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.aliases += self.check_event(yaml.AliasEvent)
        if self.depth > MAX_YAML_DEPTH:
            raise InputError(f"it is nested more than {MAX_YAML_DEPTH} deep")
        if self.aliases > MAX_YAML_ALIASES:
            raise InputError(f"it has more than {MAX_YAML_ALIASES} YAML aliases")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = _mapping(self.construct_pairs(node, deep))
        inherited = Field(mapping.pop("<<", {}), "<<")
        return {name: inherited.value[name] for name in inherited.names()} | mapping


def _parse_yaml(text: str) -> Any:
    # OpenCV's `%YAML:1.0` is not a YAML directive, and YAML forbids the tabs that editors insert.
    text = re.sub(r"(?m)^%YAML.*", "", text).expandtabs(4).replace("\N{NO-BREAK SPACE}", " ")
    documents = [document for document in yaml.load_all(text, _Loader) if document]
    if len(documents) != 1:
        raise InputError(f"it holds {len(documents)} YAML documents; expected one")
    return documents[0]


def _parse_xml(text: str) -> Any:
    if "<!DOCTYPE" in text:
        raise InputError("it declares an XML document type; expected OpenCV's FileStorage")
    return _xml_value(ElementTree.fromstring(text.lstrip()))


def _xml_value(element: ElementTree.Element) -> Any:
    if len(element):
        if element[0].tag == "_":
            return [_xml_value(child) for child in element]
        return _mapping((child.tag, _xml_value(child)) for child in element)
    text = (element.text or "").strip()
    is_list = element.tag == "data" or (len(text.split()) > 1 and not text.startswith('"'))
    return text.split() if is_list else text.strip('"')
