"""Reads a text as a file, in Python and as the command does."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

import kendall_ext as ke
from kendall_ext._support.spelling import command_spelling
from kendall_ext.cli.reading import add_input, read_input


def saved(folder, text, name="sample.txt"):
    path = Path(folder) / name
    path.write_bytes(text.encode())
    return path


def read_text(folder, text, name="sample.txt", **options):
    return ke.read_landmarks(saved(folder, text, name), **options)


def read_with_flags(path, flags=""):
    parser = ArgumentParser()
    add_input(parser)
    with command_spelling():
        return read_input(parser.parse_args([str(path), *shlex.split(flags)]))
