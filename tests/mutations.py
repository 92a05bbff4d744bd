"""Ways to damage a file, each a function of its bytes and a source of chance."""

import copy
import io
import json
import re
import zipfile

import polars as pl
import yaml

ODD_CELLS = [
    *["", " ", "\0", '"', "-1", "0", "1e999", "nan", "inf", "true", "é", "9" * 18, "9" * 400, "-9223372036854775808"],
    *["0000-00-00", "0001-01-01 00:00:00", "9999-12-31 23:59:59", "2026-03-14T08:00:00+99:00", "99991231235959"],
    *["{}", "[" * 3000, "*", "^x$", "x" * 5000, "\r", "\x0b", "\x1c", "MSH|", "\\.sp99999999\\", "&a [*a]", "<<"],
]
ODD_VALUES = [
    *[None, True, 0, -1, 1e308, float("nan"), 10**12, 10**400, "", "\0", "\ud800", "#", "x" * 5000],
    *["9999-12-31T23:59:59Z", "0001-01-01", "1900-01-01", [], [[]], [7], [None], {}, {"": {}}, {7: 7}],
]
ODD_COLUMNS = [
    *map(pl.lit, [None, True, -1, 2**63 - 1, 1e308, float("nan"), "", "\0", b"\xff", [1]]),
    *[pl.struct(a=1), pl.lit(2**62).cast(pl.Datetime), pl.lit(0).cast(pl.Date), pl.duration(days=10**6)],
]


def in_bytes(content, random):
    start = random.randint(0, len(content))
    end = start + random.randint(1, 40)
    before, piece, after = content[:start], content[start:end], content[end:]
    flipped = bytes(byte ^ 1 << random.randrange(8) for byte in piece[:1]) + piece[1:]
    return random.choice([before, before + after, before + flipped + after, before + piece * 50 + after])


def in_lines(content, random):
    """A line is lost, or is repeated somewhere else."""
    lines = content.splitlines(keepends=True) or [b""]
    line = lines.pop(random.randrange(len(lines)))
    for _ in range(random.randrange(3)):
        lines.insert(random.randint(0, len(lines)), line)
    return b"".join(lines)


def in_cells(content, random):
    cells = list(re.finditer(rb"[^,|^<>\r\n]+", content))
    if not cells:
        return content
    cell, other = random.choices(cells, k=2)
    put = other[0] if random.random() < 0.2 else random.choice(ODD_CELLS).encode()
    return content[: cell.start()] + put + content[cell.end() :]


def in_tree(tree, random):
    def places(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(child, dict | list):
                yield from places(child)

    node, key = random.choice(list(places(tree)))
    if random.random() < 0.1:
        del node[key]
    else:
        node[key] = copy.deepcopy(random.choice(ODD_VALUES))
    return tree


def in_json(content, random):
    return json.dumps(in_tree(json.loads(content), random)).encode()


def in_yaml(content, random):
    return yaml.safe_dump(in_tree(yaml.safe_load(content), random)).encode()


def in_parquet(content, random):
    """A column takes another type, or one of its cells an odd value."""
    rows = pl.read_parquet(content)
    name, odd = random.choice(rows.columns), random.choice(ODD_COLUMNS)
    if random.random() < 0.5 and rows.height and not rows.schema[name].is_nested():
        extreme = pl.lit(random.choice([None, 0, -(2**62), 2**62, 2**57])).cast(rows.schema[name], strict=False)
        odd = pl.when(pl.int_range(pl.len()) == random.randrange(rows.height)).then(extreme).otherwise(name)
    rows.with_columns(odd.alias(name)).write_parquet(changed := io.BytesIO())
    return changed.getvalue()


def in_archive(content, random):
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(changed := io.BytesIO(), "w") as copied:
        chosen = random.choice([name for name in archive.namelist() if re.search("sheet|shared|book|psv", name)])
        for name in archive.namelist():
            copied.writestr(name, in_text(archive.read(name), random) if name == chosen else archive.read(name))
    return changed.getvalue()


def in_text(content, random):
    for _ in range(random.randint(1, 3)):
        content = random.choice([in_cells, in_cells, in_cells, in_lines, in_bytes])(content, random)
    return content


_BY_SUFFIX = {"json": in_json, "yaml": in_yaml, "parquet": in_parquet, "xlsx": in_archive, "zip": in_archive}


def damaged(name, content, random):
    """Mostly in a way that keeps the file's syntax whole, since that reaches further into a reader."""
    within = _BY_SUFFIX.get(name.rpartition(".")[2], in_text)
    return (within if random.random() < 0.75 else random.choice([in_bytes, in_text]))(content, random)
