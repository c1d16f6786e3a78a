"""Holds text that is not run against the program: its commands, flags, messages and targets."""

import functools
import re

from support.program import ROOT, wheelmatrix

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# A word in capitals or in brackets stands for any command.
INVOCATION = re.compile(r"(?:^|[\s(]|build/)wheelmatrix +(-*[a-z][\w-]*)(.*?)(?=$| [|#] | &&|;|\))")
C_STRINGS = re.compile(
    r'/\*.*?\*/|\'(?:\\.|[^\'])\'|((?:"(?:\\.|[^"\\\n])*"\s*|G_\w+_FORMAT\s*)+)', re.S
)
CONVERSION = re.compile(r"%[-+ #0-9.*']*(?:hh|ll|[hlzjt])?[a-zA-Z]")
# A format with less text of its own than this would fit almost anything.
TELLING = 8


@functools.lru_cache(maxsize=None)
def flags_of(command):
    """None for a command that does not exist."""
    result = wheelmatrix(command, "--help", status=None)
    return {"--help", *FLAG.findall(result.stdout)} if result.returncode == 0 else None


@functools.lru_cache(maxsize=None)
def all_flags():
    usage = wheelmatrix("--help").stdout
    commands = re.findall(r"(?m)^  ([a-z]+)  ", usage)
    return {"--version", *FLAG.findall(usage)}.union(*(flags_of(name) or () for name in commands))


@functools.lru_cache(maxsize=None)
def make_targets():
    files = [ROOT / "Makefile", *ROOT.glob("mk/*.mk"), *ROOT.glob("scripts/*.mk")]
    rules = re.findall(r"(?m)^([a-z][\w -]*?) *:(?!=)", "\n".join(f.read_text() for f in files))
    return set(" ".join(rules).split())


def command_faults(text):
    """What is wrong with each wheelmatrix and make command in the text."""
    for line in text.replace("\\\n", " ").splitlines():
        line = re.sub(r"^\$ |(^|\s)#.*", "", line)
        for command, rest in INVOCATION.findall(line):
            if flags_of(command) is None:
                yield f"wheelmatrix has no command {command}"
                continue
            for flag in sorted(set(FLAG.findall(rest)) - flags_of(command)):
                yield f"wheelmatrix {command} has no flag {flag}"
        for words in re.findall(r"(?:^|&& |sudo )make +([^&|;]*)", line):
            for word in re.sub(r"\w+=(\"[^\"]*\"|'[^']*'|\S*)", "", words).split():
                if re.fullmatch(r"[a-z][\w-]*", word) and word not in make_targets():
                    yield f"make has no target {word}"


def clauses(message):
    return [clause.strip(" .") for clause in re.split(r"; |\n|\. (?=[A-Z])", message)]


def strings():
    """The string literals of the program's C source, with neighbours joined."""
    for path in ROOT.glob("src/**/*.c"):
        for literals in filter(None, C_STRINGS.findall(path.read_text())):
            pieces = re.findall(r'"((?:\\.|[^"\\])*)"|G_\w+_FORMAT', literals)
            text = "".join(piece or "d" for piece in pieces)
            yield text.replace("\\n", "\n").replace('\\"', '"')


@functools.lru_cache(maxsize=None)
def formats():
    """Matches any clause of any string, behind a prefix such as a file's name."""
    patterns = set()
    for clause in clauses("\n".join(strings()).replace("%%", "\0")):
        parts = [part.replace("\0", "%") for part in CONVERSION.split(clause)]
        if len("".join(parts)) >= TELLING:
            patterns.add(".*".join(map(re.escape, parts)))
    return re.compile("(?:.*: +)?(?:{})".format("|".join(sorted(patterns))))


def message_faults(message):
    for clause in filter(None, clauses(message)):
        if not formats().fullmatch(clause):
            yield f"the program never says: {clause}"
