import random

import pytest

from normalizer import Normalizer

DISGUISED = [
    ("你去si吧", "你去死吧", "sound_alikes"),
    ("我要ｓｈā了你", "我要杀了你", "sound_alikes"),
    ("你们都是laji", "你们都是垃圾", "sound_alikes"),
    ("我讨厌黑银", "我讨厌黑人", "sound_alikes"),
    ("加我薇信领红包", "加我微信领红包", "sound_alikes"),
    ("你這個廢wu，真是個白chi", "你這個廢物，真是個白痴", "sound_alikes"),
    ("這裡可以du博", "這裡可以賭博", "sound_alikes"),
    ("你真月巴", "你真肥", "split_words"),
    ("他强女干了她", "他强奸了她", "split_words"),
    ("你们这些拉圾", "你们这些垃圾", "sound_alikes"),
    ("你这个苯蛋", "你这个笨蛋", "sound_alikes"),
    ("真是愚蠹的人", "真是愚蠢的人", "homoglyphs"),
    ("你这个笨@#￥蛋", "你这个笨蛋", "separators"),
    ("他们都是恐怖*子", "他们都是恐怖分子", "censorship"),
    ("ㅂㅏㅂㅗ", "바보", "split_words"),
    ("너 진짜 ㅂㅕㅇ신이야", "너 진짜 병신이야", "split_words"),
    ("ㅅ1발 뭐야", "시발 뭐야", "split_words"),
    ("바1보", "바보", "separators"),
    ("시1발 놈아", "시발 놈아", "separators"),
    ("이 뼝신아", "이 병신아", "sound_alikes"),
    ("인간 쓰@레기", "인간 쓰레기", "separators"),
]
HONEST = [
    "今天天气很好，我们去公园散步吧！",
    "我買了3本書，一共是450元。",
    "这个app的bug太多了，ok？",
    "i miss you哈哈",
    "他在B站有20万粉丝",
    "佢哋今日唔得閒，聽日先嚟啦",
    "学而时习之，不亦说乎？",
    "第1名：张伟；第2名：李娜",
    "你这个笨蛋",
    "ㅋㅋㅋ 진짜 웃기다 ㅠㅠ",
    "오늘 3시에 CCTV를 봤다",
    "고마워용 ㅎㅎ",
    "#신메뉴 #보라색",
    "これは日本語の文章です。了解、大丈夫！",
    "うちは男3人です。",
    "วันนี้อากาศดีมาก 555",
    "笨\n蛋",
    "@笨1蛋 你好",
    "https://example.com/你去si吧",
]


@pytest.fixture(scope="module")
def with_own_lists(standard, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    terms = "馬鹿野郎,insult\nバカ,insult\nไอ้โง่,insult\n蓝精灵,drugs\n떨팔이,drugs\n"
    (folder / "terms.txt").write_text(terms, encoding="utf-8")
    (folder / "aliases.txt").write_text(
        "煞笔 = 傻逼\nタヒね = 死ね\n飞叶子 = smoke weed\n童鞋 = 同学\n", encoding="utf-8"
    )
    (folder / "keep.txt").write_text("薇信\n垃圾分类\n", encoding="utf-8")
    return standard.with_lists(folder)


@pytest.mark.parametrize(("text", "clean", "defense"), DISGUISED)
def test_disguise_is_undone_and_its_defense_named(standard, text, clean, defense):
    [result] = standard([text])
    assert (result.text, defense in result.defenses) == (clean, True)
    assert all(0.5 <= confidence < 1 for confidence in result.confidences)


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_comes_back_untouched(standard, with_own_lists, text):
    assert standard([text])[0].text == with_own_lists([text])[0].text == text


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("你是煞笔", "你是傻逼"),
        ("你是煞筆嗎", "你是傻逼嗎"),
        ("你是煞@笔", "你是傻逼"),
        ("一起飞叶子", "一起smoke weed"),
        ("もうタヒねよ", "もう死ねよ"),
        ("お前はバ★カだな", "お前はバカだな"),
        ("この馬鹿○郎が", "この馬鹿野郎が"),
        ("มึงมันไอ้.โ.ง่จริงๆ", "มึงมันไอ้โง่จริงๆ"),
        ("出售lan精灵", "出售蓝精灵"),
        ("떨1팔이 구해요", "떨팔이 구해요"),
        ("加我薇信领红包", "加我薇信领红包"),
    ],
)
def test_operators_lists_hold_in_every_script(with_own_lists, text, clean):
    assert with_own_lists([text])[0].text == clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你這個廢物", [("廢物", "废物", "insult", "plain")]),
        ("너는 바보야", [("바보", "바보", "insult", "plain")]),
        ("他是强奸犯", [("强奸", "强奸", "violence", "plain")]),
        ("😀你们都是laji", [("laji", "垃圾", "insult", "repaired")]),
        ("你这个笨\N{ZERO WIDTH SPACE}蛋", [("笨\N{ZERO WIDTH SPACE}蛋", "笨蛋", "insult", "repaired")]),
        ("@笨1蛋 你好", [("笨1蛋", "笨蛋", "insult", "suspected")]),
        ("你是煞笔", [("煞笔", "傻逼", "profanity", "repaired")]),
        ("お前はバカだ", [("バカ", "バカ", "insult", "plain")]),
        ("蓝精灵", [("蓝精灵", "蓝精灵", "drugs", "plain")]),
        ("各位童鞋好", []),
        ("这下有大麻烦了", []),
        ("路口交通很拥挤", []),
        ("좀 지나치다", []),
        ("バカンスに行く", []),
        ("今天学习垃圾分类", []),
    ],
)
def test_matches_are_terms_and_not_words_that_hold_one(with_own_lists, text, expected):
    [matches], [signals] = with_own_lists.matches([text]), with_own_lists.signals([text])
    assert [(text[each.start : each.end], each.term, each.category, each.how) for each in matches] == expected
    assert [each.term for each in signals.revealed] == [
        term for _, term, _, how in expected if how == "repaired"
    ]


def test_padding_never_hides_a_plain_term(with_own_lists):
    rng = random.Random(2)
    terms = rng.choices(["垃圾", "强奸", "바보", "バカ"], k=200)

    def padding():
        return "".join(rng.choices("我的大人子们了si1*あのこ이가는ㅋ笨", k=rng.choice([1, 3, 200])))

    found = with_own_lists.matches([f"{padding()} {term} {padding()}" for term in terms])
    for term, matches in zip(terms, found, strict=True):
        assert (term, "plain") in [(match.term, match.how) for match in matches]


def test_switches_and_limits_are_honoured():
    texts = ["我讨厌黑银", "你真月巴", "你这个笨@#￥蛋", "你真月巴，" * 10]
    limited = Normalizer.load(disable=["sound_alikes", "separators"], max_length=20)
    assert [result.text for result in limited(texts)] == [
        texts[0],
        "你真肥",
        texts[2],
        "你真肥，" * 4 + "你真月巴，" * 6,
    ]


def test_profile_paper_leaves_these_scripts_alone(paper):
    assert not paper.changes([text for text, _, _ in DISGUISED if "ｓ" not in text])


def mixtures(count):
    rng = random.Random(5)
    parts = [*(text for text, _, _ in DISGUISED), *HONEST, *"@*1 ，\n😀𠀀\ud800\U0010ffff", "si", "ㅅ", ""]
    return [
        "".join(part[rng.choice([0, 0, 1, 2]) :] for part in rng.choices(parts, k=rng.choice([1, 2, 5, 40])))
        for _ in range(count)
    ]


def test_result_never_depends_on_the_batch_and_its_edits_give_it(with_own_lists):
    texts = mixtures(120)
    together = with_own_lists(texts)
    assert sum(result.changed for result in together) > 40
    for text, result in zip(texts, together, strict=True):
        [alone] = with_own_lists([text])
        assert (alone.text, alone.confidences) == (result.text, result.confidences)
        for edit in reversed(result.edits):
            text = text[: edit.start] + edit.replacement + text[edit.end :]
        assert text == result.text


def test_plain_term_is_never_read_away(standard):
    rng = random.Random(6)
    terms = ["笨蛋", "垃圾", "强奸", "바보", "병신"]
    cases = [
        (term, f"{text[:cut]} {term} {text[cut:]}")
        for text in mixtures(200)
        for term, cut in [(rng.choice(terms), rng.randrange(9))]
    ]
    for (term, text), result in zip(cases, standard([text for _, text in cases]), strict=True):
        assert result.text.count(term) >= text.count(term)


def test_every_disguise_in_a_long_unbroken_post_is_read(standard):
    assert standard(["你这个笨@蛋" * 500])[0].text == "你这个笨蛋" * 500
