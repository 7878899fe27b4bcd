# This workflow is linted, but has never been run. See docs/install.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    # An old C library, so that the Linux binaries start on clusters.
    container: ${{ matrix.container }}
    timeout-minutes: 90
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
    env:
      RUSTUP_TOOLCHAIN: "1.100"
      # Users then need no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
      NAME: wugbench-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Check that the tag is the version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Set up the container
        if: matrix.container
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"

      - uses: actions/setup-python@v7
        if: ${{ !matrix.container }}
        with:
          python-version: "3.12"

      - name: Build the wheel
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python -m pip install wheel==0.48.0 "auditwheel==6.8.2; sys_platform == 'linux'"
          python scripts/build_wheel.py --out dist

      - name: Archive the same binary with its licences
        run: |
          python -m wheel unpack dist/*.whl --dest unpacked
          mv unpacked/*/*.dist-info/licenses "$NAME"
          cp unpacked/*/*.data/scripts/* harness/README.md CHANGELOG.md CITATION.cff "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            python -m zipfile -c "dist/$NAME.zip" "$NAME"
          else
            python -m tarfile -c "dist/$NAME.tar.gz" "$NAME"
          fi

      - name: Try the archive
        run: |
          mkdir archive-trial && cd archive-trial
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1])' "../dist/$NAME".*
          "./$NAME/wugbench" run
          "./$NAME/wugbench" verify results/quick --sample 10

      - name: Try the wheel with a Python learner
        run: |
          mkdir wheel-trial && cd wheel-trial
          python -m venv environment
          programs=$PWD/environment/bin
          [ "$RUNNER_OS" != Windows ] || programs=$PWD/environment/Scripts
          export PATH="$programs:$PATH"
          python -m pip install --no-index ../dist/*.whl
          cat > mine.py << 'END'
          import wugbench
          class First:
              def fit(self, data): self.answer = data.train[0].answer
              def predict(self, examples): return [self.answer] * len(examples)
          wugbench.serve(First)
          END
          wugbench run --task attachment --repeats 1 --learners spa,mine --external 'mine=python mine.py'

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true

      - name: Publish the files and their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum wugbench-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" wugbench-* SHA256SUMS --verify-tag \
            --title "wugbench ${GITHUB_REF_NAME#v}" --notes "CHANGELOG.md lists the changes."
