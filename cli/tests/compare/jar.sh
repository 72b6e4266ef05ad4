#!/bin/sh
# Stands in for a JDK's `jar xf FILE`, where the file is a tar archive.
exec tar xf "$2"
