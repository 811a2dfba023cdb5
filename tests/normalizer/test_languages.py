import dataclasses

import pytest

from normalizer import ModelError, Normalizer, OptionError
from normalizer.build.compiler import make_module
from normalizer.build.recipe import Recipe
from normalizer.build.tables.vocabulary import word_costs
from normalizer.data import language_files as languages
from normalizer.data.language_files import check_codes, known_codes, language
from normalizer.training.romanized_hindi import frequency_list, romanized
from tests.support.cases import replay

# A sentence, with its sensitive word in braces; and that word in leetspeak and with a look-alike.
SENTENCES = {
    "es": ("eres un {estúpido} de verdad", "3stúp1d0", "еstúрidо"),
    "pt": ("você é um {otário} mesmo", "0tár10", "оtáriо"),
    "fr": ("tu es vraiment un {imbécile} fini", "1mb3c1le", "imbéсilе"),
    "de": ("du bist ein {hässlicher} Mensch", "hä55l1cher", "hässliсhеr"),
    "it": ("sei proprio uno {stronzo} oggi", "str0nz0", "strоnzо"),
    "nl": ("jij bent echt een {klootzak} hoor", "kl00tz4k", "klооtzаk"),
    "pl": ("jesteś bardzo {głupi} i tyle", "głup1", "głuрi"),
    "ru": ("ты просто {идиот} и всё", "иди0т", "идиoт"),
    "uk": ("ти просто {покидьок} і все", "п0кидь0к", "пoкидьoк"),
    "el": ("είσαι πολύ {ηλίθιος} τελικά", "ηλίθι0ς", "ηλίθιoς"),
    "tr": ("sen tam bir {şerefsiz} adamsın", "ş3r3fs1z", "şеrеfsiz"),
    "id": ("kamu memang {goblok} sekali", "g0bl0k", "gоblоk"),
    "ar": ("أنت إنسان {حقير} جدا", "7قير", "حqير"),
    "hi": ("तुम बहुत {बेवकूफ} हो", "bेवकूफ", "बेवkूफ"),
    "hi-latn": ("tu bahut bada {chutiya} hai", "chut1y4", "сhutiyа"),
}


def test_every_language_has_a_sentence_here():
    assert {"en", *SENTENCES} == set(known_codes())


@pytest.mark.parametrize("code", SENTENCES)
def test_disguises_are_read_in_each_language(standard, code):
    pattern, leet, look_alike = SENTENCES[code]
    before, word, after = pattern.replace("}", "{").split("{")
    forms = [word, leet, look_alike, " ".join(word), ".".join(word), word[:2] + "*" + word[3:]]
    forms += [
        "\N{ZERO WIDTH SPACE}".join(word),
        word[:3] + word[3] * 4 + word[4:],
        word[:2] + word[3] + word[2] + word[4:],
    ]
    texts = [before + form + after for form in forms]
    read = [result.text for result in standard(texts)]
    assert read == [before + word + after] * len(texts)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Ты прoсто дурaк и всe тyт", "Ты просто дурак и все тут"),
        pytest.param(
            "SEN TAM BİR G3RİZ3KALISIN",
            "SEN TAM BİR GERİZEKALISIN",
            marks=pytest.mark.xfail(reason="a known miss", raises=AssertionError),
        ),
        ("du bist so sch3iß3 heute", "du bist so scheiße heute"),
        ("είσαι μ.α.λ.ά.κ.α.ς ρε", "είσαι μαλάκας ρε"),
        (
            "you are an 1d10t. Eres un 3stúp1d0 de verdad, no sabes nada",
            "you are an idiot. Eres un estúpido de verdad, no sabes nada",
        ),
    ],
)
def test_script_and_case_follow_the_language(standard, text, read):
    assert standard([text])[0].text == read


@pytest.mark.parametrize(
    "text",
    [
        "no se que hacer manana, esta dificil",
        "ca va tres bien, a bientot",
        "nie wiem co sie stalo",
        "Det är slut på mjölken",
        "Hyvää huomenta kaikille",
        "ho gya",
        "tujhe pta nhi kaam ho gya kya",
        "انا رايح المدرسه دلوقتى",
        "الشَّمْسُ مُشْرِقَةٌ الْيَوْمَ",
        "این یک کتاب است و من میخواهم بروم",
        "یہ ایک کتاب ہے اور میں جانا چاہتا ہوں",
        "मी आज शाळेत जाणार नाही कारण मला बरे वाटत नाही",
    ],
)
def test_text_without_accents_and_unlisted_languages_stay(standard, text):
    assert not standard([text])[0].changed


def test_term_counts_only_in_its_own_language(standard):
    english, swedish = standard.signals(
        ["she is such a 𝐬𝐥𝐮𝐭 and you know it", "nu är det äntligen 𝐬𝐥𝐮𝐭 på mjölken"]
    )
    assert ([term.term for term in english.revealed], swedish.revealed) == (["slut"], ())


def test_unknown_code_lists_the_known_ones():
    with pytest.raises(OptionError, match="unknown language 'xx'; the languages are en, ar, de, el, es"):
        check_codes("en,xx")
    assert check_codes(" ES, en,es") == ["es", "en"]


def test_language_is_added_with_two_files_and_no_code(tmp_path, monkeypatch):
    (tmp_path / "eo.toml").write_text(
        'name = "Esperanto"\nletters = "abcĉdefgĝhijklmnoprsŝtuŭvz"\nvowels = "aeiou"\n'
        'keyboard = ["ŝĝertŭuiop", "asdfghjkl", "zĉcvbnm"]\n[terms]\ninsult = "stultulo"\n',
        encoding="utf-8",
    )
    (tmp_path / "eo.txt").write_text(
        "la 900\nvi 500\nestas 400\ngranda 50\nĉiam 40\nstultulo 1\n", encoding="utf-8"
    )
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    normalizer = Normalizer(make_module(Recipe(["eo"])), "eo")
    assert normalizer(["vi ĉiam estas granda 5tultul0"])[0].text == "vi ĉiam estas granda stultulo"


SMALLEST = 'name = "X"\nletters = "abc"\nvowels = "a"\nkeyboard = ["abc"]\nterms = {insult = "cab"}\n'


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (SMALLEST + "silent = ", "Invalid value"),
        (SMALLEST + 'vowles = "a"', "unexpected key 'vowles'"),
        (SMALLEST.replace('vowels = "a"', ""), "missing .* 'vowels'"),
        (SMALLEST.replace('"cab"', '["cab"]'), "`terms` must be a table of strings"),
        (SMALLEST.replace('"cab"', '"cab Cab"'), "`terms` has 'Cab', which `letters` cannot spell"),
        (SMALLEST.replace("abc", "abcD"), "'D', which is no small letter"),
        (SMALLEST.replace("abc", "abc" + "".join(map(chr, range(0x1401, 0x1501)))), "may have 228"),
        (SMALLEST + 'substitutions = {z = "2"}', "`substitutions` has the key 'z'"),
        (SMALLEST + 'look_alikes = {a = "4"}', "only a to z"),
        (SMALLEST + 'digits = "a b"', "ten entries"),
        (SMALLEST + 'also_spelled = {"(a" = "b"}', "unterminated"),
    ],
    ids=range(11),
)
def test_faulty_language_file_is_refused_with_its_name_and_the_cause(
    tmp_path, monkeypatch, content, complaint
):
    (tmp_path / "xx.toml").write_text(content, encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    with pytest.raises(ModelError, match=rf"xx\.toml: .*{complaint}"):
        language("xx")


@pytest.mark.parametrize("line", ["word", "word 0", "word many", "two words 3"])
def test_faulty_frequency_list_is_refused_with_its_line(tmp_path, monkeypatch, line):
    (tmp_path / "xx.txt").write_text(f"la 9\n\n{line}\n", encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setattr(languages, "FOLDER", tmp_path)
    with pytest.raises(ModelError, match=r"xx\.txt, line 3"):
        list(word_costs("xx"))


def test_words_that_end_in_a_vowel_sign_are_listed():
    assert {"है", "नहीं"} <= dict(word_costs("hi")).keys()


@pytest.mark.parametrize(
    ("word", "likeliest", "also"),
    [("गया", "gaya", "gya"), ("करना", "karna", "krna"), ("समझना", "samajhna", "smjhna"), ("में", "me", "mein")],
)
def test_hindi_is_romanized_as_people_type_it(word, likeliest, also):
    spellings = romanized(word)
    assert (max(spellings, key=spellings.get), also in spellings) == (likeliest, True)


def test_posts_weigh_romanized_spellings_but_add_no_word():
    counts = frequency_list(["gya zorblat"] * 3)
    assert (counts["gya"] > counts["gaya"], "zorblat" in counts) == (True, False)


def test_docs_describe_every_key_of_a_language():
    page = (languages.FOLDER.parents[2] / "docs" / "languages.md").read_text()
    assert [
        field.name for field in dataclasses.fields(language("en"))[1:] if f"`{field.name}`" not in page
    ] == []


def test_a_post_whose_spans_choose_different_languages_is_tidied_once():
    post = "Wo soll man da (a)(n)(f)(a)(n)(g)(e)(n)???? " * 2
    credulous = Normalizer.load(min_confidence=0)
    first, second = credulous([post, "an 1d10t"])
    assert (replay(post, first.edits), first.text.count("anfangen")) == (first.text, 2)
    assert second.text == "an idiot"
