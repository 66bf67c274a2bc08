"""Clean prose in many languages, from NLTK's corpora and Debian's fortunes-ru."""

import re
from pathlib import Path
from xml.etree import ElementTree

from markovbias.languages.catalogue import LANGUAGES

DEBATES = "da", "de", "el", "es", "fi", "fr", "it", "nl", "pt", "sv"  # Europarl
NOVEL = "bg", "cs", "hu", "pl", "ro", "sk", "sl"  # MULTEXT-East
SAYINGS = Path("/usr/share/games/fortunes/ru")

TRAINED = "de", "fr", "nl", "pt", "sv", "da", "el", "bg", "pl", "hu", "ro", "sk"
TESTED = "es", "it", "fi", "cs", "ru", "el"  # only Greek is in both, with other text, since no other has its letters

_GREEK, _COMMAS = str.maketrans("ABEHIKMNOPTXYZ", "ΑΒΕΗΙΚΜΝΟΡΤΧΥΖ"), str.maketrans("şţŞŢ", "șțȘȚ")


def prose(nltk: Path, language: str, is_test: bool = False) -> str:
    """A sentence or a few on each line."""
    if language in DEBATES:
        paths = sorted((nltk / "corpora/europarl_raw" / LANGUAGES[language].name.lower()).iterdir())
        return untokenised("\n".join(path.read_text(errors="ignore") for path in (paths[5:] if is_test else paths[:5])))
    if language in NOVEL:
        sentences = ElementTree.parse(nltk / f"corpora/mte_teip5/oana-{language}.xml").iterfind(".//{*}s")
        return untokenised("\n".join(" ".join("".join(sentence.itertext()).split()) for sentence in sentences))
    sayings = "".join((SAYINGS / name).read_text() for name in ("book", "education", "knowledge", "life", "polit"))
    return "\n".join(" ".join(each.split()) for each in re.sub(r"\t+--.*", "", sayings).split("\n%")).replace("--", "—")


def untokenised(text: str) -> str:
    """These corpora also have some letters of the wrong alphabet, and cedillas for Romanian's commas."""
    text = re.sub("[ABEHIKMNOPTXYZ](?=[ά-ώ])", lambda match: match[0].translate(_GREEK), text).translate(_COMMAS)
    text = re.sub(r'" ([^"\n]*) "', r'"\1"', re.sub(r"(?<=\w) ?' (?=\w)", "'", text))
    return re.sub(r" (?=[.,;:!?)\]”…])|(?<=[(\[„¿¡]) ", "", text)
