"""Names for simulated music. Every artist's begins with a word that says it is not real."""

_UNREAL = "Simulated,Mock,Imaginary,Pretend,Synthetic,Virtual,Faux,Made-Up".split(",")  # noqa: SIM905
_BANDS = "Band,Trio,Quartet,Club,Project,Ensemble,Machine,Society,Collective,Players,Union,Parade".split(",")  # noqa: SIM905
_ADJECTIVES = """
    Amber Autumn Bitter Blue Borrowed Brave Bright Broken Burning Careless Cold Copper Crooked Distant Dusty Early
    Electric Empty Endless Falling Faraway Final First Floating Gentle Glass Golden Green Hidden Hollow Idle Iron
    Lazy Little Lonely Long Lost Lucky Midnight Narrow Neon Northern Open Pale Paper Patient Quiet Restless
    Rolling Scarlet Secret Silver Sleepless Slow Small Southern Strange Sudden Sunday Tall Velvet Warm Wild Winter
""".split()  # noqa: SIM905
_NOUNS = """
    Anchor Arcade Avenue Balloon Beacon Bicycle Bridge Canyon Carousel Circuit Cloud Comet Compass Current Desert Echo
    Engine Feather Ferry Field Fountain Garden Harbour Heron Highway Horizon Island Kite Ladder Lantern Letter Magnet
    Meadow Mirror Moon Morning Mountain Ocean Orbit Orchard Pilot Postcard Prairie Radio Rain Ribbon River Rooftop
    Satellite Shadow Signal Sparrow Station Stone Storm Summer Thunder Tide Tower Train Valley Voyage Willow Window
""".split()  # noqa: SIM905
_FORMS = ("{0} {1}", "The {0} {1}", "{0} {1} Again", "{1} Song for {0} Days", "Past the {0} {1}", "One {0} {1}")
_STRIDE = 7919  # a prime, so that neighbouring numbers get unlike names and none comes twice before all are used


def artist(number: int) -> str:
    """Make up an artist's name, different for every number."""
    lap, place = divmod(number, len(_UNREAL) * len(_NOUNS) * len(_BANDS))
    place, unreal = divmod(place * _STRIDE, len(_UNREAL))
    place, noun = divmod(place, len(_NOUNS))
    name = f"{_UNREAL[unreal]} {_NOUNS[noun]} {_BANDS[place % len(_BANDS)]}"
    return f"{name} {lap + 1}" if lap else name


def title(number: int) -> str:
    """Make up the title of a song or an album. Numbers less than 24,576 apart get different ones."""
    place, adjective = divmod(number * _STRIDE, len(_ADJECTIVES))
    place, noun = divmod(place, len(_NOUNS))
    return _FORMS[place % len(_FORMS)].format(_ADJECTIVES[adjective], _NOUNS[noun])
