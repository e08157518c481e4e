"""Rows from CSV, TSV, JSON, JSON Lines and Parquet files, one at a time."""

import ast
import csv
import gzip
import hashlib
import io
import json
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from os import PathLike
from pathlib import Path, PurePath
from typing import IO, Any, cast

from ..models.errors import InputError

Row = Mapping[str, Any]
# A file, or rows that are already loaded, such as a `datasets.Dataset`.
Source = str | PathLike[str] | Iterable[Row]

# The first is that of a table with one column.
_DELIMITERS = {".csv": ",\t;|", ".tsv": "\t,;|"}
_MAX_CELL_CHARACTERS = 2**31 - 1
# Numbers keep their spelling, because they may be ids.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


class Table:
    """The rows of a source, each with its place ("line 7" or "row 7"). No cell of a text file becomes a number.

    Attributes:
        name: What error messages call the source.
        broken: How many lines `skip_broken` has passed over.
    """

    def __init__(self, source: Source, *, skip_broken: bool = False) -> None:
        self.source = source
        self.skip_broken = skip_broken
        self.name = str(source) if isinstance(source, str | PathLike) else "the data set"
        self.broken = 0

    def __iter__(self) -> Iterator[tuple[str, Row]]:
        if not isinstance(self.source, str | PathLike):
            yield from self._records(self.source)
            return
        try:
            yield from self._file(Path(self.source))
        except UnicodeDecodeError:
            raise InputError(f"{self.name} is not UTF-8 text: save it with the UTF-8 encoding.") from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}.") from None

    def reject(self, place: str, problem: str, *, lines: int = 1) -> None:
        """Stop at a broken row, or count it if broken rows are to be skipped."""
        if not self.skip_broken:
            raise InputError(f"{self.name}, {place}: {problem}. Fix it, or skip broken lines with --skip-broken.")
        self.broken += lines

    def _file(self, path: Path) -> Iterator[tuple[str, Row]]:
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
            name = PurePath(path.name.lower())
            if name.suffix == ".gz":
                file, name = cast(IO[bytes], stack.enter_context(gzip.open(file))), PurePath(name.stem)
            elif name.suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(file))
                member = self._only_member(archive)
                file, name = stack.enter_context(archive.open(member)), PurePath(member.lower())

            match name.suffix:
                case ".csv" | ".tsv":
                    text = stack.enter_context(io.TextIOWrapper(file, "utf-8-sig"))
                    yield from self._delimited(text, _DELIMITERS[name.suffix])
                case ".json" | ".jsonl" | ".ndjson":
                    yield from self._json(stack.enter_context(io.TextIOWrapper(file, "utf-8-sig")))
                case ".parquet":
                    yield from self._parquet(file)
                case ".xlsx" | ".xlsm" | ".xls" | ".ods":
                    raise InputError(f"{self.name} is an Excel or OpenDocument workbook: save its sheet as CSV UTF-8.")
                case _:
                    raise InputError(f"{self.name} is not named as a .csv, .tsv, .json, .jsonl or .parquet file.")

    def _only_member(self, archive: zipfile.ZipFile) -> str:
        # macOS adds hidden files to the archives that it makes.
        names = [name for name in archive.namelist() if not (name.endswith("/") or PurePath(name).name.startswith("."))]
        if len(names) != 1:
            raise InputError(f"{self.name} holds {len(names)} files, not one: unzip it and name the file to read.")
        return names[0]

    def _delimited(self, text: IO[str], delimiters: str) -> Iterator[tuple[str, Row]]:
        csv.field_size_limit(_MAX_CELL_CHARACTERS)
        opening = _opening_lines(text)
        delimiter = max(delimiters, key="".join(opening).count)
        reader = csv.reader(chain(opening, text), delimiter=delimiter, skipinitialspace=True, strict=True)
        header: list[str] = []
        while True:
            lines_before = reader.line_num
            place = f"line {lines_before + 1}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                self.reject(place, f"its quotes do not match ({error})", lines=reader.line_num - lines_before)
                continue
            if not any(map(str.strip, cells)):
                continue
            if not header:
                header = cells
                if repeated := [name for name in header if name.strip() and header.count(name) > 1]:
                    raise InputError(f"{self.name}, {place}: the header names the column {repeated[0]!r} twice.")
            elif len(cells) < len(header) or any(cells[len(header) :]):
                problem = f"it has {len(cells)} cells and the header has {len(header)}"
                if not any(header[1:]):
                    problem += f" (if {header[0][:40]!r} is a title above the header, remove it)"
                self.reject(place, problem, lines=reader.line_num - lines_before)
            elif delimiter == "\t" and any("\n" in cell and cell.count("\t") >= len(header) - 1 > 0 for cell in cells):
                # Many writers of TSV quote nothing, so a review that starts with a quote mark would swallow others.
                self.reject(place, "a quote mark in it closes in a later row", lines=reader.line_num - lines_before)
            else:
                yield place, dict(zip(header, cells, strict=False))

    def _json(self, text: IO[str]) -> Iterator[tuple[str, Row]]:
        opening = _opening_lines(text)
        if "".join(opening).lstrip().startswith("["):
            try:
                records = _JSON.decode("".join(opening) + text.read())
            except json.JSONDecodeError as error:
                raise InputError(f"{self.name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
            except RecursionError:
                raise InputError(f"{self.name} is nested too deeply to be a list of rows.") from None
            yield from self._records(records)
            return
        for number, line in enumerate(chain(opening, text), start=1):
            if isinstance(row := _parse_line(line), dict):
                yield f"line {number}", row
            elif line.strip():
                self.reject(f"line {number}", "it is not one whole JSON object or Python dict")

    def _parquet(self, file: IO[bytes]) -> Iterator[tuple[str, Row]]:
        import pyarrow
        import pyarrow.parquet

        try:
            batches = pyarrow.parquet.ParquetFile(file, pre_buffer=False).iter_batches(batch_size=1024)
            yield from self._records(row for batch in batches for row in batch.to_pylist())
        except pyarrow.ArrowException:
            raise InputError(f"{self.name} is damaged, or is not a Parquet file.") from None

    def _records(self, records: Iterable[object]) -> Iterator[tuple[str, Row]]:
        for number, record in enumerate(records, start=1):
            if isinstance(record, Mapping):
                yield f"row {number}", record
            else:
                self.reject(f"row {number}", "it is not an object with named columns")


def content_hash(source: Source) -> str:
    """Hash the bytes of a file, or the rows of any other source."""
    if isinstance(source, str | PathLike):
        try:
            with Path(source).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    digest = hashlib.sha256()
    for row in source:
        digest.update(repr(row).encode())
    return digest.hexdigest()


def _opening_lines(text: IO[str]) -> list[str]:
    """Read up to and including the first line that is not blank."""
    lines = []
    for line in text:
        lines.append(line)
        if line.strip():
            break
    return lines


def _parse_line(line: str) -> object:
    """Parse a line of JSON, or a Python literal as in McAuley's Amazon files. Return `None` if it is neither."""
    try:
        return _JSON.decode(line)
    except (json.JSONDecodeError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # Python warns of each unknown backslash escape.
                return ast.literal_eval(line.strip())
        except (MemoryError, RecursionError, SyntaxError, TypeError, ValueError):  # the first two: deep nesting
            return None
