import pytest

from normalizer import ModelError, Normalizer, WordListError, WordListWarning
from normalizer.build import build_model, builder
from normalizer.cache import default_model


@pytest.fixture(scope="module")
def customized(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    lists = {
        "terms": "Snarblat\r\nglorb coin, scam\r\nжмурь, insult\r\nwindow\r\n",
        "aliases": "unalive = kill\nsewer slide = suicide\n",
        "keep": "# a band\nL0ser\nmc-5t4b\n",
        "readings": "0| d\n🅢🅢 z\n",
    }
    for name, content in lists.items():
        (folder / name).write_text(content, encoding="utf-16")
    with pytest.warns(WordListWarning, match="'window' is a common word in English"):
        model_id = build_model(
            folder / "model.pt", languages=["en", "ru"], **{name: folder / name for name in lists}
        )
    assert (folder / "model.pt").stat().st_size < 0.7 * default_model().stat().st_size
    normalizer = Normalizer.load(folder / "model.pt")
    assert normalizer.model_id == model_id
    return normalizer


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("you sn*rbl@t", "you snarblat"),
        ("you 5.n.a.r.b.1.a.t", "you snarblat"),
        ("you snrablat", "you snarblat"),
        ("I love L0SER, and mc-5t4b!", "I love L0SER, and mc-5t4b!"),
        ("so 0|umb", "so dumb"),
        ("buy g.l.0.r.b coin", "buy glorb coin"),
        ("ты просто ж м у р ь", "ты просто жмурь"),
        ("Unalive them, UN4LIVE them", "Kill them, KILL them"),
        ("a sewer slide pact", "a suicide pact"),
    ],
)
def test_operators_lists_change_what_is_read(customized, standard, text, read):
    assert customized([text])[0].text == read
    assert standard([text])[0].text != read


def test_alias_is_its_own_kind_of_edit(customized):
    plain, disguised = customized(["unalive", "go un4live them"])
    assert (plain.defenses, disguised.defenses) == (("aliases",), ("leetspeak", "aliases"))


def test_operators_terms_are_revealed_with_their_categories(customized):
    signals = customized.signals(
        ["buy gl0rb c0in", "buy glorb coin", "ты жмyрь", "go unalive them", "a c0in"]
    )
    assert [each.revealed for each in signals] == [
        (("glorb coin", "scam", 4, 14),),
        (),
        (("жмурь", "insult", 3, 8),),
        (("kill", "violence", 3, 10),),
        (),
    ]


def test_lists_change_the_id(customized, standard):
    assert customized.model_id != standard.model_id


def test_same_inputs_give_the_same_bytes_and_nothing_else_is_left(tmp_path):
    (tmp_path / "again.pt").write_text("the old model")
    build_model(tmp_path / "again.pt")
    assert (tmp_path / "again.pt").read_bytes() == default_model().read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["again.pt"]


def test_build_that_dies_half_way_leaves_the_old_file(tmp_path, monkeypatch):
    def die(request, draft):
        draft.write_text("half a model")
        raise ModelError("killed")

    monkeypatch.setattr(builder, "_compile", die)
    (tmp_path / "model.pt").write_text("the old model")
    with pytest.raises(ModelError):
        build_model(tmp_path / "model.pt")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model.pt": "the old model"}


def test_bad_inputs_are_reported_before_any_work(tmp_path):
    with pytest.raises(WordListError, match="cannot read"):
        build_model(tmp_path / "model.pt", terms=tmp_path / "absent.txt")
    (tmp_path / "parameters.json").write_text('{"format_version": 1}')
    with pytest.raises(ModelError, match="not a file of parameters"):
        build_model(tmp_path / "model.pt", parameters=tmp_path / "parameters.json")
    with pytest.raises(ModelError, match="is a folder"):
        build_model(tmp_path)
