from typing import Literal

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.settings import Settings, UserPath


class Inner(Settings):
    mask: Literal["gaussian", "radial"] = "gaussian"
    rate: float = 1
    file: UserPath | None = None


class Outer(Settings):
    name: str
    parts: dict[str, Inner] = {}


@pytest.fixture
def load(tmp_path):
    def read(text, *overrides):
        (tmp_path / "p.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_document(tmp_path / "p.yaml", Outer, overrides)

    return read


@pytest.mark.parametrize("name", ["no", "007", "2020-01-01", "1:30", "on"])
def test_names_stay_as_typed(load, name):
    assert load(f"name: {name}").name == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files(load, encoding):
    loaded = load("name: café\r\nparts:\r\n  a: {rate: 1e-3}\r\n".encode(encoding))
    assert (loaded.name, loaded.parts["a"].rate) == ("café", 0.001)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: x\nparts:\n  a:\n    masc: radial", r"line 4: parts.a.masc: unknown key 'masc'. Did you mean 'mask'\?"),
        ("name: x\nparts:\n  a: {mask: radail}", r"line 3: parts.a.mask cannot be 'radail'. Did you mean 'radial'\?"),
        ("name: x\nparts:\n  a: {rate: fast}", "line 3: parts.a.rate cannot be 'fast'"),
        ("parts: {}", "lacks the key 'name'"),
        ("name: x\nname: y", "line 2: the key 'name' was already given on line 1"),
        ("name: x\nparts:\n\ta: {}", "line 3: this is not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("", "not a YAML mapping"),
        (b"name: caf\xe9", "Save the file as UTF-8"),
        ("name: &a [*a]", "levels of nesting"),
        ("name: !!int x", "does not fit its tag"),
        ("name: x\n[a]: 1", "line 2: a key is a list"),
    ],
)
def test_errors_give_the_place_and_the_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_overrides_change_one_key_and_not_its_aliases(load):
    loaded = load("name: x\nparts: {a: &s {rate: 2}, b: *s, c: {}}", "parts.a.rate=3", "parts.c=null")
    assert {name: part.rate for name, part in loaded.parts.items()} == {"a": 3, "b": 2}
    with pytest.raises(InputError, match=r"--set parts.a.rat=3: .* 'rate'"):
        load("name: x", "parts.a.rat=3")


def test_paths_start_from_the_file(load, tmp_path):
    assert load("name: x\nparts: {a: {file: m.npy}}").parts["a"].file == tmp_path / "m.npy"


@given(name=st.text(st.characters(categories=["L", "N", "P", "S"])), rate=st.floats(-1e30, 1e30))
def test_what_yaml_writes_is_read_back(tmp_path_factory, name, rate):
    path = tmp_path_factory.mktemp("yaml") / "p.yaml"
    path.write_text(f"name: {yaml.safe_dump(name, default_style=chr(34))}parts: {{a: {{rate: {rate!r}}}}}")
    assert load_document(path, Outer) == Outer(name=name, parts={"a": Inner(rate=rate)})
