"""The words that clear a column of an inventory of doubt.

A word that is missing here costs the user a question. It never lets a row pass as a landslide.
"""

import re
import unicodedata

_KINDS = (
    r"(land|rock|mud|earth|debris|soil|flow)?(slide|slip|fall|flow|slump|creep)s?|sliding|ls|"
    r"toppl\w+|spread\w*|avalanches?|lahars?|failures?|collapses?|scar[ps]*|movements?|"
    r"desliz\w+|derrumbes?|caidas?|flujos?|volcamientos?|vuelcos?|reptacion|desprendimientos?|"
    r"movimi?ent[oi]s?|huaycos?|avalanchas?|escorregamentos?|quedas?|corridas?|rastejo|"
    r"glissements?|eboulements?|coulees?|chutes?|fran[ae]|croll[oi]|colat[ae]|scivolament[oi]|"
    r"colament[oi]|ribaltament[oi]|\w*rutsch(ung)?(en)?|(hang)?muren?|murgang|(fels|berg)?sturz|"
    r"steinschlag|heyelan\w*|longsor\w*|osuwisk\w+|ополз\w+|обвал\w*|сель|"
    r"滑坡|崩塌|泥石流|土石流|碎屑流|滑塌|落石|危岩|地すべり|崩壊|산사태"
)
_QUALIFIERS = (
    r"rocks?|debris|earth|mud|soil|block|boulder|mass|slope|land|shallow|deep|seated|rotational|"
    r"translational|planar|wedge|lateral|complex|compound|composite|channeli[sz]ed|rapid|slow|"
    r"(in|re)?activ(e|[oa]|ated)|dormant|relict|suspended|old|new|young|recent|ancient|fresh|"
    r"historic(al)?|very|small|medium|large|minor|major|certain|probable|"
    r"possible|definite|confirmed|source|crown|head|body|deposit|toe|runout|initiation|"
    r"rain(fall)?|coseismic|induced|train(ing)?|test(ing)?|validation|inventory|mapped|"
    r"unknown|unclassified|undefined|unspecified|undifferentiated|and|or|of|"
    r"untitled|placemarks?|folder|doc|km[lz]|shp|gpkg|csv|points?|poly(gons?)?|paths?|lines?|"
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t|t?ember|ober)?|"
    r"de|di|en|y|masa|rocas?|detrit\w+|tierras?|lodo|suelo|superficial|profundo|rotacional|"
    r"traslacional|complejo|terrain|blocs?|boue|compless[oa]|rapido|lento|rotazionale|traslativo|"
    r"[特巨大中小]+型|[浅深]层|[土岩]质|[新老古]"
)
_KIND = re.compile(_KINDS)
_KNOWN = re.compile(f"{_KINDS}|{_QUALIFIERS}")
# On its own, an avalanche may be of snow, and a slope may be stable.
_AMBIGUOUS = re.compile(r"avalanch[ea]s?|slope|land|terrain")
_DENIAL = re.compile(
    rf"(non?|not|sin|kein\w?|[非无未]) ?(an? )?({_KINDS})|"
    r"(e?stab(le|il|ile)s?|controls?|absen(t|ces?)|random|background|pseudo\w*|negative)\b|稳定"
)
# Traits that any landslide has. "Type", "class" and "status" are not among them.
_TRAIT = re.compile(
    r"\b(date|datum|fecha|year|yr|anno|jahr|month|day|hour|time|period|epoch|season|trigger|caus|"
    r"deton|activ|reactiv|attivit|confid|certain|reliab|qualit|accura|precis|verif|check|"
    r"valid|source|fuente|fonte|quelle|method|metod|imag|sensor|author|autor|mapper|mapped|"
    r"observer|surveyor|editor|creat|user|size|scale|magnit|area|volum|depth|thick|width|len|"
    r"height|perim|shape|dist|buff|radius|elev|altit|slope|aspect|curv|rain|precip|lith|litol|geol|"
    r"formation|rock|soil|material|land ?(use|cover)|lulc|veget|cobertura|count|provin|region|"
    r"municip|depart|comun|commun|city|town|village|vereda|barrio|basin|catchm|watersh|cuenca|"
    r"sheet|fatal|death|dead|injur|casual|damag|muert|herid|split|fold|risk|sever|intens)|"
    r"\b(age|ano|mes|dia|vol|road|river)\b|"
    r"[年月日省市县乡镇村]|时间|规模|岩性|诱[发因]|来源|面积|体积|[坡厚宽长高]度|坡向|险情|灾情|威胁|伤亡"
)
_DIMENSION = re.compile(r"length|width|depth|thick|vol\b|volum|ancho|largo|体积|方量|[厚宽长]度")
_ACCURACY = re.compile(
    r"accura|precis|uncert|incert|exactit|genauig|\berror|\b(loc\w*|pos\w*|h) ?(acc|err)|精度|误差"
)


def words_of(text: str) -> str:
    """Lower-case words with single spaces, and without accents, digits or punctuation."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced.lower()))
    return " ".join(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", bare)))


def describes_landslide(words: str) -> bool:
    """Whether every word is one that inventories use of landslides, so that none can deny it."""
    if _AMBIGUOUS.fullmatch(words):
        return False
    for word in words.split():
        # Chinese and Japanese leave no spaces between words.
        is_run = word >= "\u3000" and not _KNOWN.sub("", word)
        if not (is_run or _KNOWN.fullmatch(word)):
            return False
    return True


def names_landslide(words: str) -> bool:
    """Whether a kind of landslide is among the words."""
    return any(
        _KIND.search(word) if word >= "\u3000" else _KIND.fullmatch(word) for word in words.split()
    )


def denies_landslide(words: str) -> bool:
    return bool(_DENIAL.match(words))


def is_stable_ground(words: str) -> bool:
    """Whether the words say "no landslide" and nothing else, unlike "stable since 1990"."""
    return bool(
        re.fullmatch(rf"({_DENIAL.pattern})( (point|sample|slope|ground|site)s?|点)?", words)
    )


def names_trait(name: str) -> bool:
    """Whether a column is named for a trait of landslides, such as their size or their mapper."""
    words = words_of(name)
    is_verdict = re.search(r"label|stab|status|condition|sample|target", words)
    if is_verdict and "activ" not in words:
        return False
    return bool(_TRAIT.search(words)) or names_accuracy(name)


def names_dimension(name: str) -> bool:
    """Whether a column is named for a measure of the slid mass, not of a shape or of the ground."""
    words = words_of(name)
    return bool(_DIMENSION.search(words)) and not re.search("shape|slope|soil|flow|water|土", words)


def names_accuracy(name: str) -> bool:
    """Whether a column is named for the accuracy of positions, and not of dates or sizes."""
    words = words_of(name)
    return bool(_ACCURACY.search(words)) and not re.search("date|time|year|fecha|area|vol", words)
