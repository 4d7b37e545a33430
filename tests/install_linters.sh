#!/bin/sh
# Usage: install_linters.sh FOLDER PYTHON
# Installs the linters that the tests of `hook init` run.
set -eu
folder=$1
python=$2

# Runs a command, unless the same one has already filled that subfolder.
once() {
    receipt="$folder/$1.installed"
    shift
    if [ "$(cat "$receipt" 2>/dev/null)" = "$*" ]; then
        return
    fi
    "$@"
    echo "$*" > "$receipt"
}

from_pypi() {
    "$python" -m venv "$folder/pypi"
    "$folder/pypi/bin/pip" install -q --only-binary :all: "$@"
}

from_npm() {
    npm install --prefix "$folder/npm" --ignore-scripts --no-audit --no-fund --loglevel=error "$@"
}

# Here packages do have scripts, so they get a home of their own and only the network's settings.
from_conda() {
    mkdir -p "$folder/home"
    env -i HOME="$folder/home" PATH="$PATH" https_proxy="${https_proxy:-}" \
        ${SSL_CERT_FILE:+"SSL_CERT_FILE=$SSL_CERT_FILE"} \
        ${CURL_CA_BUNDLE:+"CURL_CA_BUNDLE=$CURL_CA_BUNDLE"} \
        micromamba create -q -y -p "$folder/conda" -c conda-forge "$@"
    rm -rf "${folder:?}/home"
}

mkdir -p "$folder"
once pypi from_pypi 'black==26.*' 'flake8==7.*' 'pylint==4.*' 'pre-commit==4.*'
if command -v npm > /dev/null; then
    once npm from_npm @biomejs/biome@2 eslint@9 oxlint@1 prettier@3 pyright@1 typescript@5
fi
if command -v micromamba > /dev/null; then
    once conda from_conda go-nocgo=1.26 golangci-lint=2.12 rust=1.96 shellcheck=0.11
fi
