#!/bin/sh
# Writes the messages and sentences of the default run, as generated from chang.grammar, into a folder.
exec cargo run --release -- data export quick --task sentences --out "${1:?usage: build_sentences.sh FOLDER}"
