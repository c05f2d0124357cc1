"""Seeded random recipes, each with a table to fit it on and another to prepare."""

import datetime
import io
import random
from dataclasses import dataclass, replace

from PIL import Image as Pillow

import dl4j_dataset as dl
from dl4j_dataset.encoders import Array, Category, Classes, Ids, Image, Number, Tags, Text, Time
from tests.serving.jvm import content_of, recipe_of

WORDS = (["red", "Green", "b10", "b9", "café", "NA"], ["1", "2", "10", "-3"], ["true", "false"])
TIME_PARTS = ["year", "month", "day", "weekday", "day_of_year", "hour", "minute", "second", "elapsed"]
TIME_FORMATS = ["%Y-%m-%d", "%d/%m/%Y %H:%M", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%dT%H:%M:%S+02:00", "%d %b %Y %I:%M %p"]
# What Unicode's own rules, or one JVM's, would treat otherwise than Python's.
TOKENS = [
    *["the", "The", "THE", "cat", "it's", "IT’S", "'tis", "dogs'", "a''b", "rock'n'roll", "3.5", "NA", "null", "x_y"],
    *["(unknown)", "-1", "=a", '"', "\\", "’"],
    *["İstanbul", "ISPARTA", "ıi", "Straße", "STRAẞE", "ΟΔΟΣ", "οδός", "Σ", "ǅ"],
    *["ſ", "K", "Ａ", "ﬁn", "Ϳ", "Ԩ", "Ა", "Ꭰ", "𐐀𐐨", "𞤀", "Ⱟ", "ЖУК", "µª"],
    *["café", "cafe\u0301", "\u0301", "a\u1dc0\u0323", "한", "\u1112\u1161\u11ab", "猫が", "𠮷", "ไทย", "نعم،", "हाँ।"],
    *["👩\u200d👩\u200d👧", "❤\ufe0f", "🇩🇪", "\U0001fae8", "\U000e0041", "\U0010ffff", "\uffff", "\ue000"],
]
GAPS = [*"     \t\n\r\f\v\x1c\x7f\x85\xa0\xad\u1680\u180e\u2003\u200b\u2028\u202f\u3000\ufeff,.!'", "\r\n", "", ""]


class Draw(random.Random):
    """Makes the columns of one case. A column is an encoder and a function that gives a cell, new or for training."""

    def __init__(self, seed):
        super().__init__(seed)
        self.form = self.choice(["rows", "long", "long", "windows", "windows", "lists"])
        self.separator = None if self.form == "lists" else self.choice([",", ";", None])  # None for Python's values
        self.dtype = self.choice([*["float32"] * 8, "float64", "float64", "float16", "int64", "int16", "uint8"])
        self.is_float = self.dtype.startswith("float")

    def pick(self, *choices):
        return self.choice(choices)

    def chance(self, share):
        return self.random() < share

    def spelled(self, value):
        if not self.separator:
            return value
        text = self.pick("{}", "{}", " {} ", "{:.4e}" if self.is_float else "{}.0").format(value)
        return text.replace(".", ",") if self.separator == ";" else text

    def gap(self):
        return self.pick("", "", " ") if self.separator else None

    def kinds(self, is_label):
        return [name for name in SHARING if MAKERS[name][1 + is_label] and (self.is_float or name != "Time")]

    def scale(self):
        return self.pick(None, "standardize", "minmax") if self.is_float else None


def number(draw, is_label):
    fills = [None, 3, "mode"]
    if draw.is_float:
        fills += ["mean", "median"] if draw.form == "rows" else ["mean", "median", "previous", "previous", "previous"]
    fill = None if is_label else draw.choice(fills)
    size = None if draw.separator else draw.pick(None, None, 2, 3)
    offset = draw.pick(0, 0, 0, 100, 1.7e9 if draw.dtype == "float32" else 0)

    unit = draw.pick(None, None, None, "$", "km", "")
    forms = {None: [], "$": ["${}", "{} $"], "km": ["{} km", "{}Kms"], "": ["{}"]}[unit]

    def single():
        if forms:
            digits = f"{draw.gauss(50, 30):.2f}" if draw.is_float else str(draw.randrange(100))
            suffix = draw.pick("", "K") if draw.is_float and unit != "km" and draw.dtype != "float16" else ""
            return draw.choice(forms).format(digits.replace(".", "," if draw.separator == ";" else ".") + suffix)
        if draw.is_float:
            return draw.spelled(round(offset + draw.gauss(0, 9), 2))
        return draw.spelled(draw.randrange(100))

    def cell(is_new):
        return [None if draw.chance(0.03) else single() for _ in range(size)] if size else single()

    settings = {"unit": unit, "fill": fill, "flag_missing": fill is not None and draw.pick(False, True, "auto")}
    if draw.is_float:
        settings |= {"log": draw.pick(False, False, True, "auto"), "clip": draw.pick(None, None, None, 3)}
        settings |= {"scale": "robust" if draw.chance(0.2) else draw.scale()}
        settings |= {"clip": "auto"} if settings["scale"] and draw.chance(0.3) else {}
    return Number(**settings), cell


def _names(draw, unseen):
    words, point = draw.choice(WORDS), "," if draw.separator == ";" else "."

    def cell(is_new):
        if is_new and draw.chance(unseen):
            return draw.pick("77", "other")
        word = draw.choice(words)
        return draw.pick(word, word, f" {word}", f"{word}{point}0" if word.isdigit() else word) if is_new else word

    return words, cell


def category(draw, is_label):
    words, cell = _names(draw, 0.05)
    index = draw.chance(0.3)
    listed = draw.pick(None, None, words[::-1])
    encoder = Category(
        listed,
        index=index,
        drop_first=not index and draw.chance(0.3),
        max_categories=draw.pick(None, None, 3),
        fill=None if is_label else draw.pick(None, None, "zeros", "mode", words[0] if listed else "unknown"),
        unseen=draw.pick(*["warn"] * 9, "error"),
    )
    return encoder, cell


def classes(draw, is_label):
    words, cell = _names(draw, 0.002)
    aliases = draw.pick(None, None, {"77": words[0], "other": words[1]})
    return Classes(draw.pick(None, words), index=draw.chance(0.3), aliases=aliases), cell


def tags(draw, is_label):
    words, word = _names(draw, 0.05)
    separator = draw.pick(None, None, "+", " and ")
    are_lists = not draw.separator and draw.chance(0.5)

    def cell(is_new):
        some = [word(is_new) for _ in range(draw.randint(1, 3))]
        return some if are_lists else (separator or draw.pick(",", "; ", "|")).join(some)

    return Tags(words if draw.chance(0.3) else None, separator=separator, max_tags=draw.pick(None, 2)), cell


def time(draw, is_label):
    form = draw.choice(TIME_FORMATS if draw.separator else [None, TIME_FORMATS[0]])

    def cell(is_new):
        moment = datetime.datetime(1960, 1, 1) + datetime.timedelta(seconds=draw.randrange(2_500_000_000))
        return moment.strftime(form) if form else moment

    encoder = Time(
        draw.sample(TIME_PARTS, draw.randint(1, 4)),
        cyclic=draw.chance(0.5),
        scale=draw.scale(),
        fill=None if is_label else draw.pick(None, "median", "2001-02-03T04:05:06"),
        date_format=form if form and draw.chance(0.3) else None,
    )
    return encoder, cell


def prose(draw, most=6):
    """A function that gives a text. A new one also has tokens that training lacked, and any other code point."""
    known = draw.sample(TOKENS, 12)

    def token(is_new):
        if is_new and draw.chance(0.15):
            point = draw.randrange(0x20, draw.pick(0x250, 0x3000, 0x110000))
            return draw.choice(TOKENS) if 0xD800 <= point < 0xE000 else chr(point)
        return draw.choice(known)

    def cell(is_new):
        pieces = (token(is_new) + draw.choice(GAPS) for _ in range(draw.randint(1, most)))
        return draw.pick("", "", "", *GAPS[-9:], " ") + "".join(pieces)

    return cell


def text(draw, is_label, **fixed):
    settings = {"lowercase": draw.pick(None, None, True, False), "one_hot": draw.chance(0.3)}
    if draw.chance(0.2):
        settings |= {"one_hot": True, "reserved": False}
    else:
        settings |= {"max_tokens": draw.pick(None, None, 9), "min_count": draw.pick(None, None, 2)}
        settings |= {"start": draw.chance(0.2), "end": draw.chance(0.2)}
    settings |= {"max_length": draw.pick(None, 3, 8), "truncate": draw.pick("start", "end")}
    settings |= {"fill": None if is_label else draw.pick(None, "unknown")}
    return Text(draw.pick("words", "words", "chars", "spaces"), **settings | fixed), prose(draw)


def image(draw, is_label):
    is_mask = is_label and draw.chance(0.5)
    mode, values = ("L", draw.pick([0, 255], [1, 2, 9])) if is_mask else (draw.pick("L", "RGB", "RGBA"), range(256))

    def cell(is_new):
        file = io.BytesIO()
        Pillow.frombytes(mode, (4, 2), bytes(draw.choices(values, k=8 * len(mode)))).save(file, "PNG")
        return file.getvalue()

    if is_mask:
        return Image(draw.pick(None, (3, 5)), mask=True, flatten=draw.chance(0.3)), cell
    settings = {"channels": draw.pick(None, 1, 3), "scale": draw.pick(None, "unit"), "flatten": draw.chance(0.3)}
    return Image(draw.pick(None, (4, 8)), background=draw.pick("white", "black"), **settings), cell


def array(draw, is_label):
    shape = draw.pick((3,), (2, 3), (2, 1, 3))
    names = ["p", "q", "r"] if is_label and len(shape) == 1 else None
    fill = None if is_label else draw.pick(None, -1, "mean")

    def cell(is_new, sizes=shape):
        if not sizes:
            return None if fill and draw.chance(0.1) else round(draw.gauss(0, 9), 2)
        return [cell(is_new, sizes[1:]) for _ in range(sizes[0])]

    return Array(names=names, fill=fill, flatten=draw.chance(0.3)), cell


def ids(draw, is_label):
    return Ids(), lambda is_new: draw.randrange(80 if is_new else 50)


# Every encoder needs a maker here. Whether it may be a feature, and whether a label:
MAKERS = {
    "Number": (number, True, True),
    "Category": (category, True, True),
    "Classes": (classes, False, True),
    "Tags": (tags, True, True),
    "Time": (time, True, True),
    "Text": (text, True, False),  # as a label it needs a text among the inputs, which `text_case_of` gives it
    "Image": (image, True, True),
    "Array": (array, True, True),
    "Ids": (ids, True, False),
}
SHARING = ["Number", "Category", "Classes", "Tags", "Time"]  # those that can share an array with other columns


@dataclass
class Case:
    recipe: dl.Recipe  # not yet fitted
    training: list[dict]
    rows: list[dict]
    separator: str | None


def case_of(seed):
    draw = Draw(seed)
    has_steps, is_multi = draw.form != "rows", draw.chance(0.35)
    cells, constant = {}, set()  # `constant` has the columns with one value for each sequence

    def array(is_label, only=None):
        kinds = draw.kinds(is_label)
        encoders = {}
        for _ in range(draw.pick(1, 1, 2) if is_label else draw.randint(1, 4)):
            name = f"c{len(cells)}"
            kind = only or draw.choice([*kinds, "Number", *["Classes"] * 2 * is_label])
            encoders[name], cells[name] = MAKERS[kind][0](draw, is_label)
        return encoders

    options = {"dtype": draw.dtype, "layout": draw.pick("NCW", "NCW", "NWC")}
    policies = [None, "error", "drop", "drop", "mask", "mask", *["keep"] * draw.is_float]
    options |= {"missing": draw.choice(policies), "missing_labels": draw.choice([None, None, None, *policies])}
    inputs = [array(False) for _ in range(draw.pick(1, 2, 2) if is_multi else 1)]
    if has_steps and inputs[1:] and draw.chance(0.6):
        options["static"] = list(draw.choice(inputs))
        constant |= set(options["static"])
    if draw.form == "windows":
        options |= {"window": draw.randint(1, 3), "stride": draw.pick(None, 2), "horizon": draw.pick(None, 0, 1, 2)}
    only = "Number" if options.get("horizon") == 2 else None
    outputs = [array(True, only) for _ in range(draw.pick(1, 2) if is_multi else 1)]
    labels = outputs if is_multi else outputs[0]
    if draw.chance(0.15):
        labels, outputs = draw.pick(None, "features"), []
    if has_steps and outputs:
        per = [draw.pick("sequence", "step", "sequence" if draw.form == "windows" else "last") for _ in outputs]
        options |= {"labels_per": per, "labels_2d": [one != "step" and draw.chance(0.4) for one in per]}
        constant |= {name for one, names in zip(per, outputs, strict=True) if one == "sequence" for name in names}
    if draw.form == "lists":
        options |= {"lists": "steps", "align_labels": draw.pick(None, "start", "end")}
    if draw.form == "long" or (has_steps and draw.chance(0.6)):
        options["id"] = "who"
    elif not has_steps and draw.chance(0.3):
        options["metadata"] = "who"
    if draw.form in ("long", "windows") and draw.chance(0.7):
        options["time"] = "when"
    normalizer = None
    if draw.chance(0.4) and not (options["missing"] == "keep" or options["missing_labels"] == "keep"):
        are_numbers = bool(outputs) and all(isinstance(one, Number) for names in outputs for one in names.values())
        normalizer = {"kind": draw.pick("standardize", "minmax"), "labels_too": are_numbers and draw.chance(0.7)}
    label_names = [name for names in outputs for name in names]
    free = set(label_names) if options.get("align_labels") else set()
    when = draw.pick(draw.spelled, lambda day: f"2024-02-{day + 1:02}")

    def table(is_new, count, gaps):
        def value(name):
            return draw.gap() if draw.chance(gaps) else cells[name](is_new)

        rows = []
        for who in draw.sample(range(100), count):
            length, other = (draw.randint(1, 7), draw.randint(1, 7)) if has_steps else (1, 1)
            fixed = {name: value(name) for name in cells if name in constant}
            if draw.form == "lists":
                steps = {name: [value(name) for _ in range(other if name in free else length)] for name in cells}
                rows.append({"who": f"k{who}"} | steps | fixed)
                continue
            for day in draw.sample(range(28), length):
                some = {name: draw.gap() if draw.chance(gaps) else cell for name, cell in fixed.items()}
                keys = {"who": f"k{who}", "when": draw.gap() if is_new and draw.chance(gaps / 10) else when(day)}
                rows.append(keys | {name: value(name) for name in cells} | some)
        draw.shuffle(rows)
        return rows

    training, rows = table(False, 25, 0), table(True, draw.randint(3, 6), draw.pick(0, 0.03, 0.1))
    if draw.chance(0.2):
        rows = [{name: cell for name, cell in row.items() if name not in label_names} for row in rows]
    elif draw.chance(0.1):
        rows = [row | dict.fromkeys(label_names, "" if draw.separator else None) for row in rows]
    recipe = dl.Recipe(inputs if is_multi else inputs[0], labels, **options)
    if normalizer:
        recipe = recipe_of(content_of(recipe) | {"normalizer": normalizer})
    return Case(recipe, training, rows, draw.separator)


def text_case_of(seed):
    """Texts to classify, alone or beside other inputs; a language model; or sequence to sequence."""
    draw = Draw(seed)
    draw.form, draw.separator = "rows", draw.pick(",", None)
    draw.dtype = draw.pick(draw.dtype, draw.dtype, draw.dtype, "uint16")
    draw.is_float = draw.dtype.startswith("float")
    task, cells = draw.pick("classify", "classify", "language", "translate"), {}

    def array(kind, is_label, **fixed):
        name = f"c{len(cells)}"
        encoder, cells[name] = MAKERS[kind][0](draw, is_label, **fixed)
        return {name: encoder}

    def plain(is_label):
        return array(draw.choice(draw.kinds(is_label)), is_label)

    policies = [None, "error", "drop", "drop", "mask", "mask", *["keep"] * draw.is_float]
    options = {"dtype": draw.dtype, "layout": draw.pick("NCW", "NCW", "NWC"), "metadata": draw.pick(None, "who")}
    options |= {"missing": draw.choice(policies), "missing_labels": draw.choice([None, None, None, *policies])}
    if task == "language":
        inputs, outputs = [array("Text", False, start=False, end=False, max_length=None)], []
        options |= {"window": draw.randint(1, 4), "stride": draw.pick(None, 3), "horizon": draw.pick(None, None, 0)}
        options["labels_2d"] = draw.chance(0.3)
    elif task == "classify" and draw.chance(0.15):
        inputs = [array("Text", False, form="bert", one_hot=False, reserved=True)]
        outputs, options["labels_2d"] = [plain(True)], True
    else:
        inputs = [array("Text", False) for _ in range(draw.pick(1, 1, 2))]
        inputs += [plain(False) | plain(False)] if draw.chance(0.4) else []
        inputs = inputs[::-1] if task == "classify" and draw.chance(0.5) else inputs
        outputs = [plain(True) for _ in range(draw.pick(0, 1, 1, 1, 2) if task == "classify" else draw.pick(0, 0, 1))]
        flat = [draw.chance(0.5) for _ in outputs]
        if task == "translate":
            ((name, target),) = array("Text", True, start=False, end=True, reserved=True).items()
            inputs += [{name: replace(target, start=True, end=False, one_hot=False)}] if draw.chance(0.85) else []
            outputs, flat = [*outputs, {name: target}], [*flat, False]
        options |= {"labels_2d": flat or False, "align_labels": draw.pick(None, None, "start")}
    is_multi = len(inputs) > 1 or len(outputs) > 1
    labels = (outputs if is_multi else outputs[0]) if outputs else None
    if task == "classify" and not outputs and draw.chance(0.5):
        labels = "features"

    def table(is_new, count, gaps):
        return [
            {"who": f"k{who}"}
            | {name: draw.gap() if draw.chance(gaps) else cell(is_new) for name, cell in cells.items()}
            for who in range(count)
        ]

    training, rows = table(False, 30, 0), table(True, draw.randint(1, 5), draw.pick(0, 0.1, 0.2))
    label_names = [name for names in outputs for name in names]
    if draw.chance(0.25):
        rows = [{name: cell for name, cell in row.items() if name not in label_names} for row in rows]
    elif draw.chance(0.1):
        rows = [row | dict.fromkeys(label_names, "" if draw.separator else None) for row in rows]
    return Case(dl.Recipe(inputs if is_multi else inputs[0], labels, **options), training, rows, draw.separator)
