# Builds each package, installs it outside the checkout and runs the main job with it. Nothing is published.
name: Packages

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20

      - name: Build
        run: |
          python -m pip install 'maturin>=1.9,<2' pytest
          maturin build --release --out dist
          maturin sdist --out dist
          npm pack --pack-destination dist
          cargo install --locked --path cli --root dist/cli
          cp -R examples "$RUNNER_TEMP/user"

      - name: Build the C library with its installer
        if: runner.os == 'Linux'
        run: tools/install dist/c

      - name: Build the C library with cargo
        if: runner.os != 'Linux'
        run: |
          cargo build --release --locked --package agentcore-c
          mkdir -p dist/c/lib
          cp -R include dist/c
          find target/release -maxdepth 1 -type f -name '*agentcore_c.*' ! -name '*.d' -exec cp {} dist/c/lib \;

      - uses: actions/upload-artifact@v4
        with:
          name: agentcore-${{ runner.os }}-${{ runner.arch }}
          path: dist

      - name: Install
        run: |
          python -m pip install dist/*.whl
          cp dist/*.tgz "$RUNNER_TEMP/user/agentcore.tgz"
          cd "$RUNNER_TEMP/user"
          echo '{}' > package.json
          npm install --ignore-scripts ./agentcore.tgz

      - name: Test what differs between systems
        run: python -m pytest --noconftest tests/test_systems.py

      - name: Run the main job
        working-directory: ${{ runner.temp }}/user
        run: |
          dist=$GITHUB_WORKSPACE/dist
          if [ "$RUNNER_OS" = Windows ]; then
            cp "$dist/c/lib/agentcore_c.dll" .
            clang main_job.c -I"$dist/c/include" "$dist/c/lib/agentcore_c.dll.lib" -o main_job.exe
          else
            cc main_job.c -I"$dist/c/include" -L"$dist/c/lib" -Wl,-rpath,"$dist/c/lib" -lagentcore_c -o main_job
          fi
          mkdir empty
          compare() { sed '/^Base directory/d' | diff --strip-trailing-cr <(sed '/^Base directory/d' main_job.txt) -; }
          python main_job.py | compare
          node main_job.mjs | compare
          ./main_job '{"cwd": "workspace", "home": "empty", "managed_dir": "empty", "trust": "trusted"}' | compare
          "$dist/cli/bin/agentcore" --home empty --managed-dir empty check workspace
