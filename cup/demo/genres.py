"""The invented material of the demo's synthetic books and reviews."""

from typing import NamedTuple


class Genre(NamedTuple):
    tags: list[str]
    nouns: list[str]
    heroes: list[str]
    places: list[str]
    plots: list[str]
    delights: list[str]
    """What its readers praise. These share few words with the blurbs, so matching them takes meaning."""


def _genre(*fields: str) -> Genre:
    return Genre(*([part.strip() for part in field.split("|")] for field in fields))


GENRES = [
    _genre(
        "mystery | nordic noir",
        "Alibi | Witness | Fjord | Inquest | Verdict",
        "a sleepless detective | a disgraced pathologist | a village constable",
        "a snowbound Icelandic town | a Norwegian fishing port | the Faroe Islands in winter",
        "reopens a thirty-year-old murder | finds a body under the ice | hunts a killer whom everyone protects",
        "the bleak Scandinavian atmosphere | the patient police work | "
        "the clues and red herrings | the slow-burn whodunit",
    ),
    _genre(
        "science fiction | space opera",
        "Orbit | Nebula | Signal | Airlock | Starship",
        "a salvage pilot | an android navigator | a stranded astronaut",
        "a generation ship | a mining colony on Titan | the edge of the galaxy",
        "decodes an alien transmission | races a failing reactor | starts an interstellar mutiny",
        "the believable physics | the first contact with extraterrestrials | "
        "the fleet battles among the stars | the futuristic technology",
    ),
    _genre(
        "fantasy | epic",
        "Crown | Wyvern | Rune | Throne | Spell",
        "an apprentice wizard | an exiled princess | a dragon tamer",
        "a kingdom under a curse | an enchanted forest | the last elven citadel",
        "seeks a lost sword | defies an ancient prophecy | raises an army against a sorcerer",
        "the intricate magic system | the mythical creatures | "
        "the sweeping heroic quest | the lore and the maps of the realm",
    ),
    _genre(
        "romance | regency",
        "Waltz | Promise | Suitor | Letter | Duchess",
        "a penniless governess | a reluctant duke | a sharp-tongued heiress",
        "the ballrooms of Bath | a country estate | London at the height of the season",
        "agrees to a false engagement | falls for a sworn enemy | risks a scandal for love",
        "the flirtatious banter | the yearning between the couple | "
        "the swoony happy ending | the courtship and the gowns",
    ),
    _genre(
        "cooking | food writing",
        "Kitchen | Loaf | Pantry | Supper | Saffron",
        "a retired baker | a travelling chef | a market gardener",
        "a Sicilian farmhouse | the night markets of Taipei | a Lyon bistro",
        "collects a year of family recipes | learns the secrets of sourdough | cooks through the seasons",
        "the mouthwatering dishes | the tips on spices and dough | the culinary anecdotes | the descriptions of meals",
    ),
    _genre(
        "history | seafaring",
        "Voyage | Compass | Harbour | Frigate | Tide",
        "a young midshipman | a whaling captain | a ship's surgeon",
        "the Napoleonic blockade | the Southern Ocean | an Arctic expedition of 1845",
        "survives a shipwreck | chases a privateer round Cape Horn | charts an unknown coast",
        "the nautical detail | the storms and the rigging | "
        "the life of sailors below deck | the well-researched naval battles",
    ),
]

ADJECTIVES = ["Silent", "Last", "Hidden", "Broken", "Winter", "Distant", "Golden", "Borrowed", "Second", "Restless"]
PRAISE = [
    "What kept me up at night was {}.",
    "I could not get enough of {}.",
    "Read it for {}, if for nothing else.",
    "Best of all is {}.",
]
COMPLAINTS = ["I was bored by {}.", "I never warmed to {}."]
CHATTER = [
    "My sister gave me this one.",
    "It came a day late, but that is all right.",
    "I only get to read at the weekend.",
    "I will tell my friends about it.",
    "It took me a week or so.",
    "We talked about it for a long time after.",
    "I had it on my list for a year.",
]
