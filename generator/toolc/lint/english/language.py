"""Detect other languages. A text counts as English unless there is evidence against it."""

import re

from toolc.lint.english.text import word_set
from toolc.lint.english.verbs import is_verb, plain_form

_ENGLISH = word_set("""
    the of to and for with from by this that is are be or if when you your it its all not which
    will can has have at about new given gets returns lists creates updates deletes
""")
# Frequent in other languages that use the Latin alphabet, and rare in English tool descriptions.
_FOREIGN = word_set("""
    der die das den dem des ein eine einen einer eines einem und oder nicht mit von zu zum zur auf
    aus bei nach wird werden ist sind alle wenn kann liefert gibt abrufen erstellen erstellt
    anlegen suchen sucht anzeigen aktualisieren liste daten benutzer eller
    le la les un une du de et ou pour dans sur avec par est sont qui que aux au ce cette tous
    toutes permet retourne renvoie obtenir supprimer rechercher recherche ajouter lister
    el los las una unos del por para con como todos todas se su sus obtener obtiene devuelve crear
    crea buscar busca eliminar elimina actualizar consultar consulta listar lista datos usuario
    um uma da dos ao em na pelo pela seu sua retorna obter criar cria atualizar excluir dados
    il lo gli di della delle dei degli che nel nella sono restituisce ottieni cerca elenco
    het een van voor naar niet op te bij worden wordt zijn ophalen geeft haal
    och att som av og til med det ett hent
    dla nie jest oraz lub przez pobierz zwraca
    bir ve ile bu getirir dan yang untuk dari dengan
""")


def is_english(prose: str) -> bool:
    if prose.isascii() and " the " in prose:
        return True
    # Code and quoted examples can be in any language.
    sample = re.sub(r"`[^`]*`|\"[^\"]*\"|\S*[_/]\S*", " ", prose[:300])
    words = re.findall(r"[^\W\d_]+", sample.lower())
    english = sum(word in _ENGLISH for word in words) + sum(
        is_verb(plain_form(w)) for w in words[:1]
    )
    foreign = sum(word in _FOREIGN for word in words)
    if not sample.isascii():
        # Scripts without spaces pack several words into one run of letters.
        foreign += sum(1 + sum(c >= "\u0e00" for c in w) // 3 for w in words if not w.isascii())
    if english == 0:
        return foreign * 5 < len(words) or not foreign
    return foreign <= english * 2
