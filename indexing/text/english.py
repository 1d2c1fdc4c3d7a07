"""English words that belong together, and to which Snowball gives different stems.

Forms that are as often another word, such as "left", "found", "saw" and "bases", are not here.
"""

_FORMS = """
child children, man men, woman women, person people, foot feet, tooth teeth, goose geese, mouse mice, ox oxen,
calf calves, half halves, knife knives, loaf loaves, scarf scarves, shelf shelves, thief thieves, wife wives,
wolf wolves, bus buses busses, gas gases gasses, lens lenses, alias aliases, atlas atlases, bias biases,
canvas canvases, iris irises, quiz quizzes, index indices, matrix matrices, vertex vertices, appendix appendices,
analysis analyses, axis axes, crisis crises, diagnosis diagnoses, hypothesis hypotheses, parenthesis parentheses,
thesis theses, criterion criteria, phenomenon phenomena, bacterium bacteria, curriculum curricula, maximum maxima,
minimum minima, schema schemata, formula formulae, antenna antennae, larva larvae, alumnus alumni, cactus cacti,
fungus fungi, nucleus nuclei, radius radii, stimulus stimuli, syllabus syllabi, corpus corpora,
begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, choose chose chosen,
draw drew drawn, drive drove driven, eat ate eaten, fly flew flown, forget forgot forgotten, freeze froze frozen,
give gave given, go goes went gone, grow grew grown, hide hid hidden, hold held, keep kept, know knew known, lose lost,
make made, pay paid, run ran, sell sold, send sent, show shown, sleep slept, speak spoke spoken, spend spent,
steal stole stolen, take took taken, teach taught, tell told, throw threw thrown, wear wore worn, write wrote written
"""
_GROUPS = {form: forms for forms in map(str.split, _FORMS.split(",")) for form in forms}


def irregular_forms(word: str) -> list[str]:
    """Of a folded word, which is among them."""
    return _GROUPS.get(word, [])
